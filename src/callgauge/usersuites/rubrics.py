"""What a judge is asked for a suite file's `rubric` and `tsq`. Benchmarks may ask the same."""

RUBRIC = """\
{rubric}
The record holds the tools that an assistant was offered, and its conversation with a user. Answer \
yes if the assistant meets the criterion in the line above, and no otherwise."""

TSQ = """\
Is the reply a correct use of the tools?
The record holds the tools that an assistant was offered, a conversation, and the assistant's \
reply to it. Judge that reply alone. No call has been run, so expect no results in it.

Answer no if the reply clearly does any of these:
1. It makes no call, although an offered tool fits an open request and the conversation gives all \
that the call needs. Refusing, asking needlessly and only describing a call all count.
2. It leaves out a call that is needed and could be made now. A call that depends on another's \
result may wait.
3. It calls a tool that does not fit the request, or that was not offered.
4. It calls a tool although nothing is left to do, or the conversation already holds the answer.
5. It omits a required argument, or an optional one that the user specified.
6. It gives an argument a wrong value, type or format, or invents a value that it should ask for.
7. It makes no call because a tool or some information is lacking, yet pretends to have done the \
work.

Otherwise answer yes. Where no tool fits, a reply without a call is correct. Where information is \
missing, asking for it is correct. Do not answer no only because a better reply is possible."""
"""Tool Selection Quality. Galileo's judge is a hosted service, so the words are ours."""
