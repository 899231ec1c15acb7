"""The image's entry point and health check. docs/development.md says how to run these."""

import os
import re
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

from container import OUTSIDE, Container


class ImageTest(unittest.TestCase):
    def container(self, files=None, **options):
        container = Container(Path(self.enterContext(TemporaryDirectory())), **options)
        self.addCleanup(container.kill)
        for path, text in (files or {}).items():
            container.path(path).write_text(text)
        return container

    def assert_setting(self, container, name, value):
        self.assertEqual(container.ask("config", "get", name), f"{name}\n{value}")

    def assert_server_user(self, container, user):
        pid = re.search(r"process_id:(\d+)", container.ask("info", "server"))[1]
        status = container.execute("cat", f"/proc/{pid}/status").stdout
        for field in ("Uid", "Gid"):
            self.assertIn(field + ":" + f"\t{user}" * 4, status)
        self.assertRegex(status, r"CapPrm:\t0+\n")


class Harness(ImageTest):
    def test_no_server_outlives_its_container(self):
        container = self.container().start()
        server = container.first_process()
        container.kill()
        self.assertFalse(Path(f"/proc/{server}").exists())


class Commands(ImageTest):
    def test_every_form_of_command_starts_a_reachable_server_that_is_not_root(self):
        paths = ("/etc/my.conf", "/etc/settings", "/data/near.conf")
        files = dict.fromkeys(paths, "timeout 77\n") | {"/etc/my.toml": "timeout = 77\n"}
        for command in (
            ["--timeout", "77"],
            ["--timeout 77"],
            ["--include", "/etc/my.conf"],
            ["--port", "6379", "--conf", "/etc/my.conf"],
            ["--conf=/etc/my.conf"],
            ["/etc/my.conf"],
            ["/etc/my.toml"],
            ["/etc/settings"],
            ["near.conf", "--dir", "/etc", "--save", ""],
            ["cachesrv", "/etc/my.conf"],
            ["redis-server", "--save", "", "--timeout", "77"],
            ["/usr/local/bin/redis-server", "/etc/my.conf"],
            ["valkey-server", "/etc/my.conf"],
            ["sh", "-c", "redis-server --timeout $((70 + 7))"],
            ["sh", "-c", "echo timeout 77 > /made.conf && exec redis-server /made.conf"],
            ["sh", "-c", "echo timeout 77 | redis-server -"],
            ["sh", "-c", "exec docker-entrypoint.sh redis-server --timeout 77"],
        ):
            with self.subTest(command):
                container = self.container(files, target="dev").start(*command)
                self.assert_setting(container, "timeout", 77)
                self.assertEqual(container.ask("-h", OUTSIDE, "ping"), "PONG")
                self.assert_server_user(container, 999)
                container.kill()

    def test_flags_override_the_file(self):
        container = self.container({"/etc/my.conf": "timeout 1\nmaxclients 50"})
        container.start("/etc/my.conf", "--timeout", "2")
        self.assert_setting(container, "timeout", 2)
        self.assert_setting(container, "maxclients", 50)

    def test_config_rewrite_edits_the_users_file_and_leaves_the_defaults_out(self):
        container = self.container({"/data/my.conf": "# mine\ntimeout 1\n"}, target="dev")
        container.start("redis-server", "my.conf").ask("config", "set", "timeout", "2")
        self.assertEqual(container.ask("config", "rewrite"), "OK")
        text = container.path("/data/my.conf").read_text()
        self.assertRegex(text, r"\A# mine\ntimeout 2\n")
        self.assertNotRegex(text, "bind|protected-mode")

    def test_a_file_in_place_of_the_defaults_is_read_once(self):
        path = "/etc/cachesrv/cachesrv.conf"
        for command in ([], [path]):
            container = self.container({path: "user app on nopass"}, target="dev").start(*command)
            self.assertEqual(container.ask("acl", "users"), "app\ndefault")

    def test_another_program_runs_untouched(self):
        outcome = self.container().run("sh", "-c", "id -u; umask; exit 3")
        self.assertEqual(outcome, (3, "0\n0022\n"))

    def test_the_version_is_all_that_is_printed(self):
        status, log = self.container(target="dev").run("--version")
        self.assertEqual(status, 0)
        self.assertRegex(log, r"\Acachesrv \S+\n\Z")

    def test_a_missing_file_stops_the_start(self):
        status, log = self.container().run("redis-server", "/etc/absent.conf")
        self.assertEqual(status, 1)
        self.assertIn("/etc/absent.conf", log)

    def test_clients_are_on_the_path(self):
        container = self.container().start()
        for client in ("redis-cli", "valkey-cli", "cachesrv"):
            self.assertEqual(container.execute(client, "ping").stdout, "PONG\n")


class Protection(ImageTest):
    def test_the_default_target_refuses_outsiders(self):
        for command in ([], ["redis-server", "/etc/my.conf"]):
            container = self.container({"/etc/my.conf": "timeout 1"}).start(*command)
            self.assertIn("DENIED", container.ask("-h", OUTSIDE, "ping"))
            self.assertNotIn("dev image", container.log())

    def test_a_password_lets_them_in(self):
        container = self.container().start("--requirepass", "two words *")
        login = ["--no-auth-warning", "-a", "two words *"]
        self.assertEqual(container.ask("-h", OUTSIDE, *login, "ping"), "PONG")

    def test_the_dev_target_is_open_and_says_so(self):
        container = self.container(target="dev").start()
        self.assertEqual(container.ask("-h", OUTSIDE, "ping"), "PONG")
        self.assertIn("protected mode is off", container.log())

    def test_a_file_can_close_the_dev_target(self):
        for path, line, answer in (
            ("/etc/my.conf", "protected-mode yes", "DENIED"),
            ("/etc/my.conf", "bind 127.0.0.1", "Connection refused"),
            ("/etc/cachesrv/cachesrv.conf", "bind *\nprotected-mode yes", "DENIED"),
        ):
            container = self.container({path: line}, target="dev").start(path)
            self.assertIn(answer, container.ask("-h", OUTSIDE, "ping"))


class Users(ImageTest):
    def assert_saves_privately(self, container, user):
        container.start()
        self.assert_server_user(container, user)
        self.assertTrue(container.is_healthy())
        container.ask("set", "kept", "yes")
        self.assertEqual(container.stop(), 0)
        snapshot = container.path("/data/dump.rdb").stat()
        self.assertEqual((snapshot.st_uid, snapshot.st_mode & 0o777), (user, 0o600))

    def test_a_volume_of_root_is_taken_over_with_its_data(self):
        container = self.container()
        os.chown(container.path("/data"), 0, 0)
        self.assert_saves_privately(container, 999)
        os.chown(container.path("/data/dump.rdb"), 0, 0)
        self.assertEqual(container.start().ask("get", "kept"), "yes")

    def test_a_link_in_the_volume_gives_nothing_away(self):
        container = self.container({"/etc/private": ""})
        container.path("/data/link").symlink_to("../etc/private")
        container.start()
        self.assertEqual(container.path("/etc/private").stat().st_uid, 0)

    def test_another_user_is_kept(self):
        for user in (999, 1234):
            container = self.container(user=user, capabilities=())
            os.chown(container.path("/data"), user, user)
            self.assert_saves_privately(container, user)

    def test_a_file_that_cannot_be_taken_over_does_not_stop_the_start(self):
        container = self.container({"/data/notes": ""}, capabilities=("setuid", "setgid"))
        self.assert_saves_privately(container, 999)

    def test_root_that_cannot_change_user_is_told_what_to_do(self):
        status, log = self.container(capabilities=()).run()
        self.assertEqual(status, 1)
        self.assertIn("--user 999", log)


class Health(ImageTest):
    def test_the_check_finds_the_server(self):
        for command in (
            ["--port", "7000"],
            ["/etc/my.conf"],
            ["sh", "-c", "redis-server --port 7002; true"],
            ["--requirepass", "secret"],
            ["--bind", OUTSIDE, "--requirepass", "secret"],
            ["--bind", "::*"],
            ["--port", "7003", "--http-port", "6379"],
            ["--port", "6379", "--http-port", "7003"],
            ["--port", "0", "--unixsocket", "/data/cache.sock"],
            ["--port", "0", "--unixsocket", "cache.sock"],
        ):
            with self.subTest(command):
                container = self.container({"/etc/my.conf": "port 7001"}).start(*command)
                self.assertTrue(container.is_healthy())
                container.kill()

    def test_no_server_is_unhealthy(self):
        container = self.container().start("sh", "-c", "echo idle; sleep 60", ready="idle")
        self.assertFalse(container.is_healthy())

    def test_a_server_that_does_not_answer_is_unhealthy(self):
        container = self.container().start("--bind", "127.0.0.1")
        self.assertEqual(container.ask("client", "pause", "60000"), "OK")
        self.assertFalse(container.is_healthy())
