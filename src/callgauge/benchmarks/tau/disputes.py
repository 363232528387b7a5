"""The tasks whose answers are disputed on tau2-bench's tracker, as the pinned version has them."""

_ISSUES = "https://github.com/sierra-research/tau2-bench/issues"

DISPUTES = {
    "tau/airline": {
        "7": "The user asks what the other upcoming flights cost, but the expected $1,628 "
        f"includes the two that are being cancelled. {_ISSUES}/495",
    },
    "tau/retail": {
        "5": "The user changes the request at each confirmation, and the answer fits only one way "
        f"of counting those. {_ISSUES}/496",
        "10": "The user is told to return both orders, but the answer returns neither. "
        f"{_ISSUES}/316",
        "41": "The answer refunds to PayPal, but the user has no instruction to choose it and "
        f"may name the credit card. {_ISSUES}/319",
    },
}
