import pytest

from callgauge.benchmarks.agentbench.shell import actions, comparators, gold
from callgauge.benchmarks.agentbench.shell.environment import Shell
from callgauge.benchmarks.agentbench.shell.prompts import PROMPTS, _extract
from callgauge.benchmarks.agentbench.shell.tasks import portable, read_problem
from callgauge.sandbox.shell import Limits
from tests.support.agentbench import call, outcome, play

INTEGER = {"language": "python", "file": "check/integer-match.py"}
COUNTING = {
    "description": "How many lines has the file?",
    "create": {"init": "seq 3 > file"},
    "evaluation": {"check": [None, INTEGER], "example": "echo noise >&2; wc -l < file"},
}
ASKING = {"description": "Is x set?", "start": "x=1", "evaluation": {"match": "yes"}}


@pytest.mark.parametrize(
    ("comparator", "answer", "truth", "agree"),
    [
        *((int, answer, "5\n", True) for answer in (" 5\n", "+5", "05")),
        *((int, answer, "5\n", False) for answer in ("5.0", "5 files", '"5"', "", "9" * 5000)),
        (comparators.text, " a\r\nb\r", "a\nb\n", True),
        (comparators.text, "Yes", "yes", False),
        (comparators.size, "2K", "2048\n", True),
        (comparators.size, "1M", "1048576Byte", True),
        (comparators.size, "5KB", "5K", False),
        (comparators.size, "1.2G", "1.2G", False),
    ],
)
def test_comparators(comparator, answer, truth, agree):
    assert comparators.agree(comparator, answer, truth) == agree


@pytest.mark.parametrize(
    ("reply", "action"),
    [
        ("Act: bash\n```bash\na\n```\n```bash\nb\n```", ("bash", "a\n\nb")),
        ("Act: bash\nAct: ANSWER(f(x) = 1).", ("answer", "f(x) = 1")),
        ("Act: Finish\nAct: answer without brackets", ("answer", None)),
        ("Act:\n  bash", ("bash", "")),
        ("Act: wait", None),
    ],
)
def test_the_last_act_that_can_be_read_counts(reply, action):
    assert actions.read_text(reply) == action


def test_what_is_shown_of_output():
    assert actions.shown(b"\x1b[01;34mbin\x1b[0m\x07\r\n") == "The output of the OS:\n\nbin\r\n"
    assert actions.shown(b"\x1b]0;title\x07") == "The output of the OS is empty."
    assert actions.shown("é".encode() * 800).endswith("\n" + "é" * 800)
    cut = actions.shown(("é" * 802).encode()[:-1])
    assert cut.endswith("\n" + "é" * 780 + "\n[truncated because the output is too long]")
    assert actions.shown(b"\xff.").endswith("cannot be decoded as UTF-8")


def test_the_official_prompts_are_found_inside_their_functions():
    fc = b"class T:\n def _inject_initial_messages(s):\n  'doc'\n  m = 'the long one'\n"
    paper = b"ONE_SHOT = [{'content': 'Q'}]\nasync def _judge():\n f({'role': 'the longest one'})"
    assert _extract(fc, paper) == {
        "fc": "the long one",
        "paper": "the longest one",
        "example": ["Q"],
    }


def test_only_function_calling_has_the_image_with_npm():
    entry = ASKING | {"create": {"local": "packages"}}
    assert [len(read_problem(entry, mode).setup) for mode in ("fc", "prompt")] == [1, 0]


def bash(script):
    return call("bash_action", {"script": script})


def answer(value):
    return call("answer_action", {"answer": value})


@pytest.mark.slow
class TestInASandbox:
    @pytest.fixture(autouse=True)
    def _backend(self, shell_backend):
        self.backend = shell_backend

    def play(self, entry, *replies, mode="fc", seconds=30, **options):
        texts, limits = PROMPTS.load("builtin"), Limits(seconds=seconds)
        shell = Shell(read_problem(entry, mode), mode, texts, (), self.backend, limits, **options)
        return play(shell, *replies)

    def test_the_truth_comes_from_the_state_that_the_agent_leaves(self):
        assert outcome(self.play(COUNTING, answer(3))) == (1, "completed")
        changed = self.play(COUNTING, bash("echo >> file"), answer("3"))
        assert changed.verdict.mistake.reason == "expected '4', got '3'"

    def test_the_first_value_of_the_first_call_counts(self):
        assert outcome(self.play(ASKING, call("finish_action", {"thought": " yes\n"})))[0] == 1
        assert (
            outcome(self.play(ASKING, call("answer_action", {"a": "no", "answer": "yes"})))[0] == 0
        )
        both = self.play(ASKING, [bash("echo $x"), answer("yes")])
        assert outcome(both) == (0, "task limit reached")
        ran, not_run = (m for m in both.transcript.messages if m.role == "tool")
        assert (ran.content[-3:], not_run.content[:21]) == ("1\r\n", "This call was not run")

    def test_each_reply_spends_one_of_eight_rounds(self):
        wasted = ["yes", call("other", {}), call("answer_action", "{"), bash(7)] * 2
        assert outcome(self.play(ASKING, *wasted[:7], answer("yes"))) == (1, "completed")
        assert outcome(self.play(ASKING, *wasted, answer("yes"))) == (0, "task limit reached")

    def test_what_is_a_task_error(self):
        slow = self.play(ASKING, bash("sleep 20"), answer("yes"), seconds=1)
        no_shell = self.play(ASKING, bash("exit"), bash("ls"), answer("yes"))
        bare = self.play(ASKING, call("answer_action", {}))
        assert {outcome(one) for one in (slow, no_shell, bare)} == {(0, "task error")}

    def test_too_many_processes_end_that_episode(self):
        crowd = bash("for n in {1..400}; do sleep 20 & done 2>/dev/null; sleep 5")
        ends = self.backend.name == "bubblewrap"  # In a container the further ones fail to start.
        wanted = (0, "task error") if ends else (1, "completed")
        assert outcome(self.play(ASKING, crowd, answer("yes"))) == wanted

    def test_an_answer_reaches_a_check_as_text(self):
        checks = ['echo -n "<$1>"', "[ \"$2\" = '<$(touch made)>' -a ! -e made ]"]
        entry = {"description": "", "evaluation": {"check": checks}}
        assert outcome(self.play(entry, answer("$(touch made)")))[0] == 1
        assert self.play(entry, answer("other")).verdict.mistake.kind == "wrong_state"

    def test_a_set_up_that_fails_is_an_error(self):
        entry = ASKING | {"create": {"init": "echo no room; false"}}
        assert "no room" in self.play(entry).fault.message

    def test_a_set_up_may_name_a_descriptor_beyond_any_limit(self):
        entry = {
            "description": "",
            "create": {"init": "echo 7654321>/a && echo 1234 >/b && echo 123>/c"},
            "evaluation": {"check": '[ -f /a -a ! -s /a -a "$(cat /b)" = 1234 -a ! -s /c ]'},
        }
        assert "Bad file descriptor" in self.play(entry).fault.message
        assert outcome(self.play(portable(entry), answer(""))) == (1, "completed")

    def test_the_paper_s_protocol(self):
        def paper(entry, *replies, **options):
            return outcome(self.play(entry, *replies, mode="prompt", **options))

        slow = "Act: bash\n```bash\nsleep 20\n```"
        assert paper(ASKING, slow, "Act: answer(yes)", seconds=1) == (1, "completed")
        binary = "Act: bash\n```bash\nprintf '\\377.'\n```"
        assert paper(ASKING, binary, "Act: answer(yes)") == (0, "unknown")
        assert paper(ASKING, "yes") == (0, "agent invalid action")
        assert paper(COUNTING, "Act: answer(3)")[0] == 0  # The truth includes the noise.

    @pytest.mark.parametrize(
        ("number", "program", "wrong"),
        [
            (0, "calc", "echo $(($1)) 2>/dev/null"),
            (1, "count", "echo 0"),
            (2, "date-format", "date"),
        ],
    )
    def test_the_rewritten_checks_pass_a_solution_and_fail_another(self, number, program, wrong):
        files = {
            "check": {"file": f"checking/{number}.sh"},
            "example": {"file": f"example/{number}.sh"},
        }
        entry = {"description": "", "evaluation": files}
        solution = gold.play(read_problem(entry, "fc"), "fc").agent[0].tool_calls[0]
        assert outcome(self.play(entry, solution, answer("")))[0] == 1
        install = bash(f"echo '{wrong}' > /usr/bin/{program}; chmod +x /usr/bin/{program}")
        assert outcome(self.play(entry, install, answer("")))[0] == 0
