"""The tasks whose answers are disputed on BFCL's tracker, and are unchanged in the pinned wheel."""

_ISSUES = "https://github.com/ShishirPatil/gorilla/issues"

DISPUTES = {
    "bfcl/parallel": {
        "parallel_155": "The answer wants `standardize=False` spelled out, though that is the "
        f"default. {_ISSUES}/1133",
    },
    "bfcl/live_multiple": {
        "live_multiple_8-4-0": "Asked for steak in the Indian style, the answer rejects the "
        f"keyword `Indian steak`. {_ISSUES}/1169",
        "live_multiple_17-4-9": "Sikhae is Korean, but the only cuisine that the answer accepts "
        f"is Italian, the default. The schema does not offer Korean. {_ISSUES}/1169",
    },
    "bfcl/multi_turn_base": {
        "multi_turn_base_198": "The answer cancels a booking whose id the user never gives. "
        f"However, `book_flight` returns that id. {_ISSUES}/1267",
    },
}
