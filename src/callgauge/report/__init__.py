"""Results for people to read. Text from a model or a task is never taken for markup."""
