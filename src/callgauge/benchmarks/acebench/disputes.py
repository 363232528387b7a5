"""The tasks whose answers are disputed on ACEBench's tracker, as the pinned version has them."""

_TO_DO_LIST = (
    "The user wants the latest message deleted, but the milestones delete the earliest. The "
    "to-do list can also be read as ordering from Frank's account, which the answer rejects. "
    "https://github.com/chenchen0103/ACEBench/issues/23"
)

DISPUTES = {
    "acebench/en/agent_multi_step": {f"agent_multi_step_{n}": _TO_DO_LIST for n in range(14, 18)},
}
