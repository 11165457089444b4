import logging
import signal
from types import SimpleNamespace

import pytest

import fasthough
from fasthough.cli.terminal import MAX_WARNINGS, plain, prepared_terminal, print_table

COMMANDS = ["demo", "train", "detect", "evaluate", "explain", "bench", "profile"]


def imported(process):
    _, err = process.communicate()
    assert process.returncode == 0
    return {line.rpartition("|")[2].strip() for line in err.splitlines()}


def test_no_arguments_list_the_commands(run):
    status, out, _ = run()
    assert status == 0 and all(command in out for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(run, command):
    status, out, _ = run(command, "--help")
    assert status == 0 and "Usage" in out


def test_version(run):
    assert run("--version").out == f"fasthough {fasthough.__version__}\n"


def test_help_imports_nothing_heavy(start):
    modules = imported(start("--help", python_options=["-X", "importtime"]))
    assert "typer" in modules and not modules & {"numba", "numpy", "PIL"}


def test_detecting_imports_nothing_that_only_training_needs(start, model, data):
    process = start("detect", model, data / "test/0.jpg", python_options=["-X", "importtime"])
    modules = imported(process)
    assert "PIL" in modules
    assert not modules & {"sklearn", "osqp", "matplotlib", "distributed", "rich"}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["fly"], "fly"),
        (["detect"], "MODEL"),
        (["detect", "absent.npz", "a.jpg"], "absent.npz"),
        (["detect", __file__, "a.jpg"], "test_main.py"),
        (["detect", "m.npz", "a.jpg", "-t", "2"], "threshold"),
        (["detect", "m.npz", "a.jpg", "--region", "0,0,inf,inf"], "finite"),
        (["detect", "m.npz", "a.jpg", "--resume"], "JSON Lines"),
        (["train", "absent\nfolder"], r"absent\nfolder"),
        (["train", "data", "--rotation", "nan"], "--rotation"),
        (["train", "data", "--mirror", "30"], "--mirror"),
        (["train", "data", "--sliding-window", "--rotation", "yes"], "neither turns"),
        (["profile"], "--train"),
        (["demo", "-o", "model.npz"], ".png"),
    ],
)
def test_an_error_is_one_line_that_names_its_cause(refused, args, cause):
    assert cause in refused(*args)


def test_on_windows_any_argument_may_hold_wildcards(workplace, monkeypatch, capsys):
    windows = SimpleNamespace(platform="win32", argv=["fasthough", "detect", "MOD*", "p*/?.jpg"])
    monkeypatch.setattr(fasthough.cli, "sys", windows)
    assert fasthough.cli.main() == 0 and "in 6 images" in capsys.readouterr().err


def test_a_closed_pipe_is_quiet(start, model, many_images):
    process = start("detect", model, many_images)
    process.stdout.readline()
    process.stdout.close()
    assert process.wait() != 0
    assert process.stderr.read() in ("", "detecting ...\n")


def test_ctrl_c_is_quiet(start, model, many_images):
    process = start("detect", model, many_images)
    assert process.stderr.readline() == "detecting ...\n"
    process.stdout.readline()  # by now the kernels are loaded and detection is under way
    process.send_signal(signal.SIGINT)
    assert process.communicate()[1] == ""
    assert process.returncode == 130


def test_warnings_and_the_reason_for_a_wait_reach_stderr(capsys):
    with prepared_terminal():
        logging.getLogger("fasthough.kernels").info("compiling")
        logging.getLogger("fasthough.training").info("chatter")
        for _ in range(MAX_WARNINGS + 2):
            logging.getLogger("fasthough.io").warning("odd")
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["compiling", *["warning: odd"] * MAX_WARNINGS, "2 more warnings not shown."]


def test_the_terminal_shows_names_and_does_not_obey_them(capsys):
    assert plain("\x1b[2Jé猫\n\u202e\udcff") == r"\x1b[2Jé猫\n\u202e\udcff"
    print_table(["class"], [["[red]:cat:[/blue]\x07"]])
    assert r"[red]:cat:[/blue]\x07" in capsys.readouterr().out
