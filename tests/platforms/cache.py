"""The kernel cache on Windows."""

import getpass
import json

import harness
from wine import ODD, Windows, native


class Cache(Windows):
    def compile(self, **env):
        for name in ("nvrtc64_120_0.dll", "nvrtc-builtins64_124.dll"):
            if not (self.root / "kit/bin" / name).exists():
                self.put(f"kit/bin/{name}", harness.BUILD / "tests/compile/libmock-compiler-1.dll")
        arguments = ("--toolkit", "kit", "--arch", "sm_80", "-o", "out.ptx", "--json")
        done = harness.cudl("compile", "-", *arguments, input="int x;", env=env, cwd=self.root)
        return json.loads(done.stdout)["cached"]

    def test_the_default_folder_is_in_local_app_data(self):
        folder = self.on_drive_c(f"users/{getpass.getuser()}/AppData/Local/cudl")
        self.assertEqual([self.compile(CUDL_CACHE_DIR=None) for _ in range(2)], [False, True])
        self.assertEqual(len(list(folder.glob("*.cudl"))), 1)

    def test_it_is_private_and_trusts_no_entry_that_others_may_write(self):
        """Wine turns a file's access list into its mode, and back."""
        folder = self.root / ODD / "cache"
        self.assertFalse(self.compile(CUDL_CACHE_DIR=native(folder)))
        (entry,) = folder.glob("*.cudl")
        self.assertEqual([path.stat().st_mode & 0o007 for path in (folder, entry)], [0, 0])
        self.assertTrue(self.compile(CUDL_CACHE_DIR=native(folder)))
        entry.chmod(0o606)
        self.assertFalse(self.compile(CUDL_CACHE_DIR=native(folder)))
        self.assertTrue(self.compile(CUDL_CACHE_DIR=native(folder)))


if __name__ == "__main__":
    harness.main()
