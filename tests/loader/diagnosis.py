"""Each cause of failure is told from the others, and comes with a cure."""

import harness
from machine import DRIVER, STUB, Machine

BANNER = b"NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  550.54.14  Release Build\n"


class Diagnosis(Machine):
    def card(self):
        self.put("sys/bus/pci/devices/0000:00:00.0/vendor", b"0x8086\n")
        self.put("sys/bus/pci/devices/0000:01:00.0/vendor", b"0x10de\n")
        self.put("sys/bus/pci/devices/0000:01:00.0/class", b"0x030200\n")

    def healthy(self):
        self.card()
        self.put("proc/driver/nvidia/version", BANNER)
        for node in ("nvidiactl", "nvidia0", "nvidia-uvm"):
            self.put(f"dev/{node}").chmod(0o666)

    def library(self, release="550.54.14", folder="usr/lib"):
        link = self.put(f"{folder}/libcuda.so.{release}", DRIVER).with_name("libcuda.so.1")
        link.symlink_to(f"libcuda.so.{release}")
        return link

    def expect(self, problem, cause, advice, **env):
        before = sorted(self.root.rglob("*"))
        found = self.probe(**env)
        self.assertEqual(found["problem"], problem, found["cause"])
        self.assertIn(cause, found["cause"])
        self.assertIn(advice, found["advice"])
        self.assertEqual(sorted(self.root.rglob("*")), before)

    def test_a_working_machine_has_no_problem(self):
        found = self.probe(CUDL_DRIVER=DRIVER)
        self.assertEqual((found["problem"], found["cause"], found["advice"]), ("none", "", ""))

    def test_no_driver(self):
        self.require_no_real_driver()
        self.card()
        self.expect("no_driver", "No NVIDIA driver", "install")

    def test_a_driver_that_will_not_load_is_not_called_absent(self):
        self.require_no_real_driver()
        broken = self.put("usr/local/nvidia/lib64/libcuda.so.1", DRIVER.read_bytes()[:200])
        self.expect("no_driver", str(broken), "Reinstall")

    def test_only_the_stub(self):
        stub = self.put("stubs/libcuda.so.1", STUB)
        self.expect("only_stub", str(stub), "CUDL_DRIVER", CUDL_DRIVER=stub)
        self.require_no_real_driver()
        self.expect("only_stub", str(stub), "Install", LD_LIBRARY_PATH=stub.parent)

    def test_a_wrong_choice(self):
        self.expect("bad_choice", "no such file", "Correct", CUDL_DRIVER=self.root / "nothing")

    def test_no_gpu(self):
        self.put(".dockerenv")
        self.put("sys/bus/pci/devices/0000:00:00.0/vendor", b"0x8086\n")
        self.expect("no_gpu", "", "", CUDL_DRIVER=DRIVER, FAKE_INIT=100, CUDA_VISIBLE_DEVICES=0)
        self.expect("no_gpu", "no GPU", "cudl sim", CUDL_DRIVER=DRIVER, FAKE_INIT=100)
        self.expect("no_gpu", "no GPU", "cudl sim", CUDL_DRIVER=DRIVER, FAKE_DEVICES=0)

    def test_hidden_devices(self):
        self.healthy()
        env = {"CUDL_DRIVER": self.library(), "FAKE_INIT": 100}
        for value in ("", "-1", "7", "NoDevFiles"):
            self.expect("devices_hidden", f'"{value}"', "Unset", CUDA_VISIBLE_DEVICES=value, **env)

    def test_a_mismatch_of_releases_whatever_code_it_shows_as(self):
        self.healthy()
        env = {"CUDL_DRIVER": self.library("550.90.07"), "CUDA_VISIBLE_DEVICES": "0"}
        for code in (1, 100, 803):
            for release in ("550.90.07", "550.54.14"):
                self.expect("release_mismatch", release, "reboot", FAKE_INIT=code, **env)

    def test_a_compat_library_that_is_too_old(self):
        self.healthy()
        compat = self.library("535.104.05", "usr/local/cuda/compat")
        self.expect("compat_too_old", "550.54.14", "cuda-compat", CUDL_DRIVER=compat, FAKE_INIT=803)

    def test_a_compat_library_that_is_not_allowed(self):
        self.healthy()
        env = {"CUDL_DRIVER": self.library("575.57.08", "usr/local/cuda/compat")}
        self.expect("compat_not_allowed", "804", "cuda-compat", FAKE_INIT=804, **env)
        self.expect("no_gpu", "no GPU", "dmesg", FAKE_INIT=100, **env)

    def test_a_missing_uvm_node(self):
        self.healthy()
        env = {"CUDL_DRIVER": self.library(), "FAKE_INIT": 999}
        self.expect("other", "CUDA_ERROR_UNKNOWN", "dmesg", **env)
        (self.root / "dev/nvidia-uvm").unlink()
        self.expect("no_uvm_node", "/dev/nvidia-uvm", "nvidia-modprobe", **env)

    def test_no_access_to_a_node(self):
        self.healthy()
        (self.root / "dev/nvidia0").chmod(0)
        env = {"CUDL_DRIVER": self.library(), "FAKE_INIT": 100, "PROBE_AS_NOBODY": 1}
        self.expect("no_access", "dev/nvidia0", "group", **env)

    def test_a_kernel_module_that_is_not_loaded(self):
        self.card()
        self.expect("no_kernel_module", "module", "modprobe", CUDL_DRIVER=DRIVER, FAKE_INIT=100)

    def test_a_container_without_the_gpu(self):
        self.put("sys/module/nvidia/version", b"550.54.14\n")
        self.put(".dockerenv")
        self.expect("container", "container", "--gpus", CUDL_DRIVER=DRIVER, FAKE_INIT=100)
        self.require_no_real_driver()
        self.expect("container", "container", "--gpus")
        self.put("dev/nvidia0")
        self.expect("no_driver", "container has the GPU", "NVIDIA_DRIVER_CAPABILITIES")

    def test_a_shadowed_wsl_driver(self):
        own = self.put("usr/lib/wsl/lib/libcuda.so.1", DRIVER)
        env = {"LD_LIBRARY_PATH": self.library().parent, "FAKE_INIT": 100}
        self.expect("wsl_shadowed", str(own), "CUDL_DRIVER=/usr/lib/wsl", **env)
        self.expect("no_gpu", "no GPU", "", CUDL_DRIVER=own, **env)

    def test_a_driver_that_other_code_initialised_before_a_fork(self):
        self.put("proc/self/stat", b"7 (a) b) R 6 7 6 0 -1 4194304 80 0\n")
        self.expect("other", "error 3", "uvm_disable_hmm", CUDL_DRIVER=DRIVER, FAKE_INIT=3)
        self.put("proc/self/stat", b"7 (a) b) R 6 7 6 0 -1 4194368 80 0\n")
        self.expect("forked", "fork()", "spawn", CUDL_DRIVER=DRIVER, FAKE_INIT=3)


if __name__ == "__main__":
    harness.main()
