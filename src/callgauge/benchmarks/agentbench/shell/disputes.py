"""The tasks whose answers are disputed on AgentBench's tracker, as the pinned version has them."""

DISPUTES = {
    "agentbench/os": {
        "std-004-N11-00000": "It asks for names without a `u`, but the truth counts those without "
        "a `k`. https://github.com/THUDM/AgentBench/pull/149",
    },
}
