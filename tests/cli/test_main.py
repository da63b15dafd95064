import subprocess
import sys

import pytest

import opwright
from opwright import cli


def test_the_module_is_the_command():
    ran = subprocess.run([sys.executable, "-m", "opwright", "--version"], capture_output=True, text=True)
    assert ran.stdout.split() == ["opwright", opwright.__version__]


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_help_shows_examples(command, capsys):
    for arguments in (["--help"], [command, "--help"]):
        with pytest.raises(SystemExit, match="0"):
            cli.main(arguments)
        assert f"  opwright {command} " in capsys.readouterr().out.partition("examples:")[2]


def test_no_command_is_a_usage_error(capsys):
    with pytest.raises(SystemExit, match="2"):
        cli.main([])
    assert "COMMAND" in capsys.readouterr().err
