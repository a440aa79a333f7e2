"""Runs the steps of the release workflow, the Action and examples/ci on this machine.

    python tests/ci/steps.py BINARY [TEST...]

cave-host, git, curl and the scripts are real. Replies are scripted, the remote and the release are
folders, and `gh`, `cargo`, `sudo` and other people's actions are stand-ins.
"""

import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
import tomllib
import unittest
from pathlib import Path

from runner import CHECKOUT, Runner, Strings, Table, read

BINARY = Path(sys.argv[1]).resolve()
VERSION = tomllib.loads((CHECKOUT / "Cargo.toml").read_text())["workspace"]["package"]["version"]
TARGET = f"{platform.machine()}-unknown-linux-gnu"
TOKEN = "stand-in-for-a-git-token"
# One state folder for all tests, so that the components are compiled once.
STATE = tempfile.TemporaryDirectory()

TEAM = """\
[team]
model = "anthropic/claude-sonnet-5-6"

[commands]
test = "! grep -r broken notes"

[agents.coder]
role = "coder"
scope = ["notes/**"]
verify = "test"
attempts = 1
"""

STAND_INS = {
    "sudo": "true",
    "cargo": 'install -D "$SITE/binary" "target/$TARGET/release/cave-host"',
    "gh": r"""
test -n "$GH_TOKEN"
case "$1 $2" in
"pr create")
  printf '%s\0' "${@:3}" >"$SITE/pull-request"
  for word; do [[ $word != --body-file=* ]] || cp "${word#*=}" "$SITE/body"; done
  echo https://forge.invalid/pull/1
  ;;
"release create")
  release=$SITE/$GH_REPO/releases/download/$3
  mkdir -p "$release"
  for word in "${@:4}"; do [[ $word == --* ]] || cp "$word" "$release"; done
  ;;
*) exit 64 ;;
esac
""",
}

# What is released: the real binary would take long to pack, and would ask a model.
WRAPPER = f"""
env >>"$SITE/environments"
if [[ $1 == run ]]; then set -- run --script "$SITE/script.toml" "${{@:2}}"; fi
exec {shlex.quote(str(BINARY))} "$@"
"""


def replies(name: str, content: str | None, delay: str = "0s") -> str:
    """A script, as an inline table's content, whose coder writes that note, or nothing."""
    write = f'{{ path = "notes/{name}", content = {json.dumps(content)} }}'
    calls = "" if content is None else f', calls = [{{ tool = "write_file", input = {write} }}]'
    return f'coder = [{{ text = "STATUS:ok", delay = "{delay}"{calls} }}]'


class Site(unittest.TestCase):
    """A locked project with a remote, and a release that the release workflow has made."""

    def setUp(self) -> None:
        self.site = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.origin, self.project = self.site / "origin.git", self.site / "project"
        self.release = self.site / f"maker/cave-host/releases/download/v{VERSION}"
        programs = {f"bin/{name}": text for name, text in STAND_INS.items()} | {"binary": WRAPPER}
        for name, text in programs.items():
            self.write(name, f"#!/bin/bash -e\n{text}\n").chmod(0o755)
        self.env = {
            "PATH": f"{self.site}/bin:{os.environ['PATH']}",
            "HOME": str(self.fresh()),
            "LANG": "C.UTF-8",
            "SITE": str(self.site),
            "CAVE_HOME": STATE.name,
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.write("project/team.toml", TEAM)
        self.write("project/notes/old", "old\n")
        self.call("git", "init", "--initial-branch=trunk")
        self.call("git", "init", "--bare", "--initial-branch=trunk", str(self.origin))
        self.call(str(BINARY), "lock", "--yes")
        self.commit()
        self.assertTrue(self.publish(f"v{VERSION}"), self.log)

    def fresh(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.site))

    def write(self, path: str, text: str) -> Path:
        file = self.site / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")
        return file

    def call(self, *command: str, folder: Path | None = None) -> str:
        done = subprocess.run(
            command, cwd=folder or self.project, env=self.env, capture_output=True, encoding="utf-8"
        )
        self.assertEqual(done.returncode, 0, f"{command}: {done.stdout}{done.stderr}")
        return done.stdout.strip()

    def commit(self) -> None:
        self.call("git", "add", "--all")
        self.call("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-m", "t")
        self.call("git", "push", str(self.origin), "trunk")
        self.head = self.call("git", "rev-parse", "HEAD")

    def remote(self, *command: str) -> str:
        return self.call("git", *command, folder=self.origin)

    def pushed(self) -> list[str]:
        names = self.remote("for-each-ref", "--format=%(refname:short)").split()
        return [name for name in names if name != "trunk"]

    def check_out(self, folder: Path, given: Strings) -> None:
        self.assertEqual(given["persist-credentials"], "False")
        depth = [] if given.get("fetch-depth") == "0" else ["--depth=1"]
        self.call("git", "clone", *depth, self.origin.as_uri(), str(folder))
        if "ref" in given:
            self.call("git", "checkout", "--detach", given["ref"], folder=folder)
            self.call("git", "branch", "--delete", "--force", "trunk", folder=folder)

    def work(self, job: Table, context: Strings, env: Strings, folder: Path | None = None) -> bool:
        """Runs a job on a fresh runner. If `folder` is given, it is the checkout."""
        at, artifacts = folder or self.fresh(), self.site / "artifacts"
        self.runner = Runner(
            at,
            self.env
            | {"RUNNER_OS": "Linux", "RUNNER_TEMP": str(self.fresh()), "GITHUB_RUN_ID": "7"}
            | {"GITHUB_SERVER_URL": self.site.as_uri(), "GITHUB_REPOSITORY": "user/project"}
            | env,
            {"github.token": TOKEN, "github.sha": self.head}
            | {"secrets.ANTHROPIC_API_KEY": "", "github.action_repository": "maker/cave-host"}
            | context,
            {
                "actions/checkout": lambda given: None if folder else self.check_out(at, given),
                "actions/upload-artifact": lambda given: shutil.copytree(
                    at / given["path"], artifacts, dirs_exist_ok=True
                ),
                "actions/download-artifact": lambda given: shutil.copytree(
                    artifacts, at / given["path"]
                ),
            },
        )
        passed = self.runner.job(job)
        self.log = "".join(self.runner.log)
        return passed

    def publish(self, tag: str) -> bool:
        jobs, source = read(".github/workflows/release.yml")["jobs"], self.fresh()
        (source / "scripts").symlink_to(CHECKOUT / "scripts")
        context = {"matrix.target": TARGET, "github.repository": "maker/cave-host"}
        env = {"GITHUB_REF_NAME": tag}
        return self.work(jobs["build"], context, env, source) and self.work(
            jobs["publish"], context, env
        )

    def tasks(self, **scripts: str) -> None:
        """The last task has a branch outside `cave/`."""
        tables = [
            f'[[tasks]]\nid = "{name}"\ntask = "Write {name}."\nscript = {{ {script} }}\n'
            for name, script in scripts.items()
        ]
        self.write("project/tasks.toml", "".join(tables) + 'branch = "other"\n')
        self.commit()

    def assert_cave_host_had_no_token(self) -> None:
        self.assertNotIn(TOKEN, (self.site / "environments").read_text(errors="replace"))


class Release(Site):
    def test_the_archive_is_where_the_binstall_table_says(self) -> None:
        package = tomllib.loads((CHECKOUT / "host/Cargo.toml").read_text())["package"]
        table = package["metadata"]["binstall"]
        values = {"repo": f"{self.site}/maker/cave-host", "version": VERSION, "target": TARGET}
        values |= {"name": package["name"], "bin": "cave-host"}
        path, member = (
            re.sub(r"{ (\S+) }", lambda found: values[found[1]], table[key])
            for key in ("pkg-url", "bin-dir")
        )
        with tarfile.open(path, "r:gz") as archive:
            self.assertEqual(archive.getmember(member).mode, 0o755)

    def test_a_tag_that_is_not_the_version_publishes_nothing(self) -> None:
        self.assertFalse(self.publish("v999.0.0"))
        self.assertIn(f"the binary is cave-host {VERSION}", self.log)
        self.assertEqual(list(self.release.parent.iterdir()), [self.release])


class Action(Site):
    def act(self, task: str, content: str | None = "new\n", **inputs: str) -> bool:
        self.write("script.toml", replies("new", content))
        job = read("examples/ci/pull-request.yml")["jobs"]["task"]
        job["steps"][-1]["with"] |= inputs
        env = {"GH_TOKEN": TOKEN, "GITHUB_TOKEN": TOKEN}
        return self.work(job, {"inputs.task": task}, env)

    def body(self) -> str:
        return (self.site / "body").read_text(encoding="utf-8")

    def assert_nothing_was_sent(self, said: str) -> None:
        self.assertIn(said, self.log)
        self.assertEqual(self.pushed(), [])
        self.assertFalse((self.site / "pull-request").exists())
        self.assertEqual(self.runner.context["outputs.pull-request"], "")

    def test_a_passed_run_becomes_a_pull_request(self) -> None:
        self.assertTrue(self.act("Write a note."), self.log)
        (branch,) = self.pushed()
        self.assertRegex(branch, "^cave/7-[0-9a-f]{8}$")
        self.assertEqual(self.remote("show", f"{branch}:notes/new"), "new")
        self.assertEqual(self.remote("rev-parse", f"{branch}^", "trunk").split(), [self.head] * 2)
        flags = (self.site / "pull-request").read_text().split("\0")
        self.assertEqual(flags[:3], ["--base=trunk", f"--head={branch}", "--title=Write a note"])
        shown = self.call(str(BINARY), "show", "--markdown", folder=self.runner.folder)
        self.assertEqual(self.body().strip(), shown)
        url = self.runner.context["outputs.pull-request"]
        self.assertEqual(url, "https://forge.invalid/pull/1")
        self.assert_cave_host_had_no_token()

    def test_a_hostile_task_stays_text(self) -> None:
        first = "--trust $(touch $SITE/ran) `touch $SITE/ran` \"; touch $SITE/ran; '"
        task = f"{first}\nbranch=trunk\n::error::obeyed\n${{{{ github.token }}}}"
        self.assertTrue(self.act(task, "##[error]obeyed\n"), self.log)
        self.assertFalse((self.site / "ran").exists())
        self.assertIn(f"--title={first}\0", (self.site / "pull-request").read_text())
        for line in task.splitlines()[1:]:
            self.assertIn(line, self.body())
        heeded = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        self.assertNotRegex(heeded, "obeyed|stop-commands|cave-host run|gate")

    def test_a_failed_run_fails_the_job(self) -> None:
        self.assertFalse(self.act("Write a note.", "broken\n"))
        self.assert_nothing_was_sent("verify")

    def test_a_run_with_no_change_passes(self) -> None:
        self.assertTrue(self.act("Look around.", None), self.log)
        self.assert_nothing_was_sent("changed nothing")

    def test_only_the_locked_team_runs(self) -> None:
        self.assertFalse(self.act(" \n"))
        self.assert_nothing_was_sent("the task is empty")
        self.write("project/unlocked.toml", TEAM)
        self.commit()
        self.assertFalse(self.act("Write a note.", team="unlocked.toml"))
        self.assert_nothing_was_sent("unlocked.lock")

    def test_signers_and_trust_are_enforced(self) -> None:
        key = self.site / "key"
        self.call("ssh-keygen", "-t", "ed25519", "-N", "", "-f", str(key))
        signers = f"# a comment\nme {key.with_suffix('.pub').read_text()}"
        self.assertFalse(self.act("Write a note.", signers=signers))
        self.assert_nothing_was_sent("not signed")

        reaching = re.sub("test = (.*)", r'test = { run = \1, pass_env = ["LANG"] }', TEAM)
        self.write("project/team.toml", reaching)
        self.call(str(BINARY), "lock", "--yes", "--sign", str(key))
        self.commit()
        self.assertFalse(self.act("Write a note.", signers=signers))
        self.assert_nothing_was_sent("--trust=")
        trust = re.findall(r"--trust=([0-9a-f]+)", self.log)[0]
        self.assertTrue(self.act("Write a note.", signers=signers, trust=trust), self.log)

    def test_an_altered_archive_is_not_run(self) -> None:
        with (self.release / f"cave-host-{TARGET}.tar.gz").open("ab") as archive:
            archive.write(b"\0")
        self.assertFalse(self.act("Write a note."))
        self.assert_nothing_was_sent("FAILED")


class Shards(Site):
    def five_tasks(self) -> None:
        """Of four shards, the first has a failure and a pass, and the second pushes nothing."""
        notes = {"a": "broken", "b": None, "c": "c", "d": "d", "e": "e"}
        self.tasks(**{name: replies(name, content) for name, content in notes.items()})

    def tips(self) -> str:
        return self.remote("for-each-ref")

    def test_the_matrix_pushes_what_passed_and_does_not_repeat_it(self) -> None:
        self.five_tasks()
        job = read("examples/ci/matrix.yml")["jobs"]["shard"]
        shards = job["strategy"]["matrix"]["shard"]
        context = {"strategy.job-total": str(len(shards))}
        context["vars.CAVE_HOST_RELEASE"] = self.release.as_uri()
        passed = [self.work(job, context | {"matrix.shard": str(it)}, {}) for it in shards]
        self.assertEqual(passed, [False, True, True, True], self.log)
        self.assertEqual(self.pushed(), ["cave/c", "cave/d", "other"])
        before = self.tips()
        self.assertTrue(self.work(job, context | {"matrix.shard": "3"}, {}), self.log)
        self.assertEqual(self.tips(), before)
        self.assert_cave_host_had_no_token()

    def pod(self, index: int, **changed: str) -> subprocess.Popen[str]:
        spec = read("examples/ci/job.yaml")["spec"]
        (container,) = spec["template"]["spec"]["containers"]
        env = {it["name"]: it.get("value", "") for it in container["env"]}
        self.assertEqual(env["SHARDS"], str(spec["completions"]))
        command = container["command"] + container["args"]
        self.assertNotRegex(command[-1], r"\$\$|\$\(\w+\)", "Kubernetes would expand this")
        self.home = self.fresh()
        (self.home / "cave-host").symlink_to(self.site / "binary")
        env |= {"HOME": str(self.home), "PATH": f"{self.home}:{self.env['PATH']}"}
        env |= {"REPOSITORY": self.origin.as_uri(), "COMMIT": self.head, "GIT_TOKEN": TOKEN}
        return subprocess.Popen(
            command,
            cwd=self.home,
            env=self.env | env | {"JOB_COMPLETION_INDEX": str(index)} | changed,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def assert_ends(self, pod: subprocess.Popen[str], code: int) -> None:
        log = pod.communicate()[0]
        self.assertEqual(pod.returncode, code, log)

    def test_the_job_pushes_what_passed_and_does_not_repeat_it(self) -> None:
        self.five_tasks()
        for index, code in enumerate([1, 0, 0, 0]):
            self.assert_ends(self.pod(index), code)
        self.assertEqual(self.pushed(), ["cave/c", "cave/d", "other"])
        before = self.tips()
        self.assert_ends(self.pod(2), 0)
        self.assertEqual(self.tips(), before)
        self.assert_ends(self.pod(2, REPOSITORY=str(self.site / "absent")), 75)
        self.assert_cave_host_had_no_token()

    def test_an_evicted_pod_pushes_what_has_passed(self) -> None:
        self.tasks(quick=replies("quick", "x"), slow=replies("slow", "x", delay="5m"))
        pod = self.pod(0, SHARDS="1")
        look = ["git", "-C", f"{self.home}/project", "show-ref", "refs/heads/cave/quick"]
        while pod.poll() is None and subprocess.run(look, capture_output=True).returncode:
            time.sleep(0.05)
        pod.terminate()
        self.assert_ends(pod, 143)
        self.assertEqual(self.pushed(), ["cave/quick"])


if __name__ == "__main__":
    with STATE:
        unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
