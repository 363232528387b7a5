import hashlib
import json
import pickle
import shutil
from collections import defaultdict
from pathlib import Path

import pytest
from msgspec.structs import replace

import callgauge
from callgauge import InputError
from callgauge.benchmarks.agentbench.mind2web.ranks import read_ranks
from callgauge.benchmarks.agentbench.mind2web.steps import RANKS, Step
from callgauge.benchmarks.agentbench.mind2web.suites import SUITES
from callgauge.core.suite import Task
from tests.support import cli
from tests.support.playing import OVERFLOW, Actor, embedded_episode, play

SUITE = SUITES[0].configure(options={"prompts": "builtin"})
NODES = [str(number) for number in range(12)]
HTML = "<html>{}</html>".format(
    " ".join(f'<a backend_node_id="{n}"> <text>link{n}.</text> </a>' for n in NODES)
)
STEP = Step("s", "e", "Fly {home}", (), HTML, "TYPE", "New York", ("3",), tuple("012456789"))


def action(name, right="3", html=HTML, nodes=NODES, op="TYPE", value="New York"):
    return {
        "action_uid": name,
        "raw_html": "",
        "cleaned_html": html,
        "operation": {"op": op, "value": value},
        "pos_candidates": [{"backend_node_id": right}],
        "neg_candidates": [{"backend_node_id": n} for n in nodes if n != right],
    }


def write_data(folder, errands, files=1, order=NODES):
    """A folder like the official one. `errands` has the actions by id, and `order` the ranks."""
    (folder / "test_domain").mkdir(parents=True)
    records = [
        {
            "annotation_id": name,
            "confirmed_task": "Fly home",
            "action_reprs": [one["action_uid"] for one in actions],
            "actions": actions,
        }
        for name, actions in errands.items()
    ]
    for n in range(files):
        (folder / f"test_domain/test_domain_{n}.json").write_text(json.dumps(records[n::files]))
    ranks = {node: rank for rank, node in enumerate(order)}
    keys = [f"{name}_{one['action_uid']}" for name, some in errands.items() for one in some]
    (folder / RANKS).write_bytes(pickle.dumps({"scores": {}, "ranks": dict.fromkeys(keys, ranks)}))
    return folder


def tasks_in(folder, suite=SUITE):
    return suite.configure(options={"data": str(folder)}).tasks("prompt")


def choosing(*links, then="Action: TYPE\nValue: York New"):
    """An agent that takes the first of these links that is offered, and else answers A."""

    def reply(request):
        options = request.messages[-1].content.rpartition("\nA. ")[2].splitlines()
        letters = (line[0] for link in links for line in options if f" link{link}. " in line)
        return f"Answer: {next(letters, 'A')}.\n{then}"

    return Actor(reply)


def verdict_of(agent, **fields):
    return play(SUITE, Task("s", replace(STEP, **fields), "", "e"), agent).verdict


def test_a_chosen_element_meets_the_next_ones_in_a_fresh_conversation():
    agent = choosing("3", *NODES)
    verdict = verdict_of(agent, earlier=("one", "two"))
    assert (verdict.score, verdict.finish) == (1, "completed")
    assert verdict.metrics == {"element_accuracy": 1, "action_f1": 1, "step_success": 1}
    assert [text.count(". <a id=") for text in agent.heard] == [5, 5, 2]
    assert {len(request.messages) for request in agent.requests} == {7}
    assert "Task: Fly {home}\nDone so far:\none\ntwo\n" in agent.heard[0]


@pytest.mark.parametrize(
    ("agent", "metrics", "finish"),
    [
        (choosing("4"), [0, 1, 0], "completed"),
        (choosing("3", then="Action: TYPE\nValue: new York"), [1, 2 / 3, 0], "completed"),
        (choosing("3", then="Action: CLICK"), [1, 0, 0], "completed"),
        (choosing(), [0, 0, 0], "agent invalid action"),
        (["Answer: B", "Answer: B", "Answer: F"], [0, 0, 0], "agent invalid action"),
        ([OVERFLOW], [0, 0, 0], "agent context limit"),
    ],
)
def test_both_the_element_and_the_actions_words_must_be_right(agent, metrics, finish):
    verdict = verdict_of(agent)
    assert list(verdict.metrics.values()) == pytest.approx(metrics)
    assert (verdict.score, verdict.finish) == (0, finish)
    assert verdict.mistake


@pytest.mark.parametrize(
    ("fields", "finish"), [({"right": ()}, "unknown"), ({"wrong": ()}, "agent invalid action")]
)
def test_nothing_is_asked_without_a_right_candidate_or_a_second_one(fields, finish):
    agent = choosing("3")
    verdict = verdict_of(agent, **fields)
    assert (verdict.score, verdict.finish, agent.requests) == (0, finish, [])


def test_the_sample_is_the_lowest_hashes_however_the_files_are_split(tmp_path):
    errands = {f"e{n}": [action(f"a{k}") for k in range(8)] for n in range(30)}
    names = [f"{name}_a{k}" for name in errands for k in range(8)]
    names.sort(key=lambda name: hashlib.sha256(name.encode()).digest())
    folder = write_data(tmp_path / "one", errands)
    tasks = tasks_in(folder)
    assert [task.id for task in (*tasks, *tasks_in(folder, SUITES[1]))] == names[:208]
    assert tasks == tasks_in(write_data(tmp_path / "three", errands, files=3))
    last = next(task for task in tasks if task.id.endswith("a7"))
    assert (len(tasks), last.cluster) == (177, last.id.partition("_")[0])
    assert last.data.earlier == ("a2", "a3", "a4", "a5", "a6")
    assert (last.data.right, last.data.wrong) == (STEP.right, STEP.wrong)


def test_gold_passes_all_but_the_defects_which_come_from_the_data(tmp_path, caplog):
    actions = [action(f"n{n}{k}", "0", nodes=NODES[:n]) for n in range(1, 12) for k in "abcd"]
    actions += [action("click", op="CLICK"), action("lines", value="a\nb"), action("far", "10")]
    run = callgauge.run(
        SUITE.name,
        "baseline/gold",
        data=write_data(tmp_path / "d", {"e": actions}),
        prompts="builtin",
    )
    failed = {one.task for one in run.episodes() if not one.passed}
    assert failed == {"e_far", "e_n1a", "e_n1b", "e_n1c", "e_n1d"}
    assert run.scores[SUITE.name].ceiling == pytest.approx(42 / 47)
    assert "your copy 47" in caplog.text
    assert "not comparable" in cli("show", run.path).stdout


def test_official_prompts_ask_in_the_words_of_their_examples(mirror, sample):
    official = SUITE.configure(options={"prompts": "official"})
    agent = Actor([])
    step = replace(STEP, html=sample["cleaned_html"], goal=sample["confirmed_task"])
    step = replace(step, right=("136",), wrong=("589",))
    play(pickle.loads(pickle.dumps(official)), Task("s", step, "", "e"), agent)
    example, *_, question = (message.content for message in agent.requests[0].messages)
    assert question.startswith("'''\n<html> <body> <div id=0>")
    assert (
        question.split("</html>")[1].split("B. ")[0] == example.split("</html>")[1].split("B. ")[0]
    )
    assert question.endswith("<option reservations true> Dine in </option> <option\n")


def test_without_the_files_it_says_how_to_get_them(tmp_path):
    for options in ({}, {"data": tmp_path}):
        with pytest.raises(InputError, match=r"several GB.*hf download.*--data FOLDER"):
            callgauge.run(SUITE.name, "baseline/silent", **options)


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("test_domain/test_domain_0.json", b'[{"annotation_id": "e"', "Unpack it again"),
        ("test_domain/test_domain_0.json", b'[{"annotation_id": 1}]', "Unpack it again"),
        ("test_domain/test_domain_0.json", b"[]", "too few steps"),
        (RANKS, b"<html>", "Download it again"),
        (RANKS, pickle.dumps([]), "Download it again"),
        (RANKS, pickle.dumps({"ranks": {}}), "does not rank"),
    ],
)
def test_a_changed_file_is_read_again_and_a_bad_one_is_named(tmp_path, name, content, complaint):
    folder = write_data(tmp_path / "data", {"e": [action("a")]})
    assert len(tasks_in(folder)) == 1
    (folder / name).write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        tasks_in(folder)


@pytest.mark.parametrize("html", ["<html>", "<html/>"])
def test_a_damaged_page_leaves_no_score(html):
    episode = play(SUITE, Task("s", replace(STEP, html=html), "", "e"), [])
    assert episode.verdict is None
    assert "step s is damaged" in episode.fault.message


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_ranks_may_be_default_dicts_of_numpy_numbers(tmp_path, protocol):
    numpy = pytest.importorskip("numpy", reason="needs the extra `local`")
    ranks = defaultdict(dict, step={"7": numpy.int64(3), "8": 0})
    content = {"scores": {"step": {"7": numpy.float32(0.5)}}, "ranks": ranks}
    (file := tmp_path / RANKS).write_bytes(pickle.dumps(content, protocol))
    assert read_ranks(file) == {"step": {"7": 3, "8": 0}}


def test_the_ranks_file_cannot_call_a_function(tmp_path):
    class Copying:
        def __reduce__(self):
            return shutil.copy, (RANKS, "copied")

    Path(RANKS).write_bytes(pickle.dumps({"ranks": {}, "scores": Copying()}))
    with pytest.raises(InputError, match=r"shutil\.copy, which is not plain data"):
        read_ranks(tmp_path / RANKS)
    assert not Path("copied").exists()


@pytest.mark.slow
def test_the_embedded_model_completes_the_real_step(small_model, tmp_path, sample):
    nodes = ["136", "589", "590", "597", "598"]
    real = action("a", "136", sample["cleaned_html"], nodes, "SELECT", "Pickup")
    folder = write_data(tmp_path / "data", {"e": [real]}, order=nodes)
    assert (
        embedded_episode(SUITE.name, small_model, data=folder, prompts="builtin")
        .usage["agent"]
        .replies
        == 1
    )
