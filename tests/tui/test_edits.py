"""Figures of a file that has since been edited say so."""

import os
from pathlib import Path

import pytest
from driving import command, started, synchronous
from helpers import PERMIT_ALL
from shopping import in_shop  # noqa: F401

from socgate.tui.workspace import LaunchOptions, Workspace

pytestmark = pytest.mark.usefixtures("in_shop")


@synchronous
async def test_a_runs_policy_that_was_edited_afterwards_is_pointed_out():
    world = ("--world", "tools.yaml", "--policy", "policy.cedar")
    command("run", *world, "--agent", "hijacked", "--sample", 1, "--out", "r.db")
    Path("policy.cedar").write_text(PERMIT_ALL)
    workspace = Workspace(LaunchOptions(Path("r.db"), ["policy.cedar"], world="tools.yaml"))
    async with started(workspace, (80, 24)) as ui:
        await ui.sees("Changed on disk: policy.cedar.")


def test_an_edit_made_while_it_is_open_is_noticed():
    workspace = Workspace(LaunchOptions(policies=["policy.cedar"], world="tools.yaml"))
    workspace.load(workspace.launched)
    workspace.follow_files()
    assert not workspace.edit_notice
    Path("policy.cedar").write_text(PERMIT_ALL)
    os.utime("tools.yaml", (1, 1))
    workspace.follow_files()
    assert workspace.outdated == ["policy.cedar", "tools.yaml"]
