"""Run a program under Landlock and seccomp: `python -I -S confine.py PLAN PROGRAM ...`.

This is a script of its own, because a threaded server cannot safely confine a child between fork
and exec. Landlock limits files and signals. Seccomp closes what Landlock leaves open: sockets,
shared memory, file modes, and leaving the process group by which the job is stopped.
"""

import ctypes
import errno
import json
import os
import resource
import signal
import struct
import sys

# From linux/landlock.h.
CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR = 1, 2, 4, 8
MAKE_DEVICES, TRUNCATE, IOCTL_DEV = 1 << 6 | 1 << 11, 1 << 14, 1 << 15
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV
RIGHTS = {"list": READ_DIR, "read": EXECUTE | READ_FILE | READ_DIR, "write": ~MAKE_DEVICES}
SCOPE_SOCKETS_AND_SIGNALS = 3
OLDEST_ABI = 2  # The first refuses to move a file from one folder to another.

# From linux/prctl.h and linux/capability.h.
SET_PDEATHSIG, SET_SECCOMP, SET_SECUREBITS, SET_SUBREAPER, NO_NEW_PRIVS, AMBIENT = (
    1,
    22,
    28,
    36,
    38,
    47,
)
NO_SETUID_FIXUP, CAP_DAC_OVERRIDE, CAPABILITY_VERSION = 4, 1, 0x20080522

# From linux/filter.h and linux/seccomp.h.
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
ALLOW, PRETEND = 0x7FFF0000, 0x00050000
REFUSE = PRETEND | errno.EPERM
X32_CALLS = 0x40000000
ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}

# System calls by purpose: their numbers on x86_64, then on aarch64.
CALLS = {
    "socket": ([41], [198]),
    "socketpair": ([53], [199]),
    "io_uring": ([425], [425]),
    "new process group": ([109, 112], [154, 157]),
    "namespaces": ([272, 308], [97, 268]),
    "chmod": ([90, 91, 268, 452], [52, 53, 452]),
    "chown": ([92, 93, 94, 260], [54, 55]),
    "attributes": ([188, 189, 190, 197, 198, 199, 463, 466], [5, 6, 7, 14, 15, 16, 463, 466]),
    "ipc": ([29, 30, 31, 64, 65, 66, 68, 69, 70, 71, 220, 240, 241], [180, 181, *range(186, 197)]),
    "keys": ([248, 249, 250], [217, 218, 219]),
    "watch files": ([254, 301], [27, 263]),
    "signal": ([62, 129, 200, 234, 297, 424], [129, 130, 131, 138, 240, 424]),
    "truncate": ([76], [45]),
    "prlimit": ([302], [261]),
    "fcntl": ([72], [25]),
    "ioctl": ([16], [29]),
}
SOCK_STREAM, F_SETOWN, F_SETOWN_EX, FIOSETOWN, SIOCSPGRP = 1, 8, 15, 0x8901, 0x8902


def call(function: str, *arguments: int | bytes | None) -> int:
    """What the C library's `function` returns. Raises `OSError` if it fails."""
    wide = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result = getattr(ctypes.CDLL(None, use_errno=True), function)(*wide)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def prctl(option: int, first: int, second: int | bytes = 0) -> None:
    call("prctl", option, first, second, 0, 0)


def landlock_abi() -> int:
    """The kernel's version of Landlock, or 0 if it has none."""
    try:
        return call("syscall", CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def restrict_files(rules: list[tuple[str, str]], abi: int) -> None:
    """Confine this process to the paths in `rules`, with Landlock."""
    handled = (1 << (16 if abi >= 5 else 15 if abi >= 3 else 14)) - 1
    attributes = struct.pack("QQQ", handled, 0, SCOPE_SOCKETS_AND_SIGNALS if abi >= 6 else 0)
    ruleset = call("syscall", CREATE_RULESET, attributes, len(attributes), 0)
    for access, path in rules:
        try:
            handle = os.open(path, os.O_PATH)
        except (FileNotFoundError, PermissionError):
            continue
        rights = RIGHTS[access] & handled
        if not os.path.isdir(path):  # noqa: PTH112
            rights &= FILE_RIGHTS
        call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, handle), 0)
        os.close(handle)
    call("syscall", RESTRICT_SELF, ruleset, 0)


def step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    """One instruction of a seccomp filter."""
    return struct.pack("HBBI", code, if_true, if_false, value)


def by_argument(
    index: int, values: list[int], then: int, otherwise: int, mask: int = 2**32 - 1
) -> bytes:
    """Instructions that return `then` if argument `index` is in `values`, or else `otherwise`."""
    tests = (step(IF_EQUAL, value, 0, 1) + step(RETURN, then) for value in values)
    return step(LOAD, 16 + 8 * index) + step(AND, mask) + b"".join(tests) + step(RETURN, otherwise)


def restrict_calls(abi: int, is_setup: bool, owns_host_files: bool) -> None:
    """Install the seccomp filter on this process."""
    refuse, pretend = step(RETURN, REFUSE), step(RETURN, PRETEND)
    rules = dict.fromkeys(("io_uring", "namespaces", "ipc", "keys", "watch files"), refuse)
    rules["new process group"] = pretend
    rules["prlimit"] = by_argument(0, [0], ALLOW, REFUSE)
    if not is_setup:
        rules |= {"socket": refuse, "attributes": refuse}
        # A datagram socket can be sent to any address, even if it was made as one of a pair.
        rules["socketpair"] = by_argument(1, [SOCK_STREAM], ALLOW, REFUSE, mask=0xF)
        if owns_host_files:
            rules |= {"chmod": pretend, "chown": refuse}
    if abi < 3:
        rules["truncate"] = refuse
    if abi < 6 and owns_host_files:
        rules["signal"] = refuse
        rules["fcntl"] = by_argument(1, [F_SETOWN, F_SETOWN_EX], REFUSE, ALLOW)
        rules["ioctl"] = by_argument(1, [FIOSETOWN, SIOCSPGRP], REFUSE, ALLOW)
    machine = os.uname().machine
    program = step(LOAD, 4) + step(IF_EQUAL, ARCHITECTURES[machine], 1) + refuse
    program += step(LOAD, 0) + step(IF_AT_LEAST, X32_CALLS, 0, 1) + refuse
    for purpose, rule in rules.items():
        for number in CALLS[purpose][list(ARCHITECTURES).index(machine)]:
            program += step(IF_EQUAL, number, 0, len(rule) // 8) + rule
    buffer = ctypes.create_string_buffer(program + step(RETURN, ALLOW))
    prctl(SET_SECCOMP, 2, struct.pack("HP", len(buffer) // 8, ctypes.addressof(buffer)))


def give_up_privileges(user: int | None) -> None:
    kept = 0
    if user is not None:
        prctl(SET_SECUREBITS, NO_SETUID_FIXUP)
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)
        # Python may lie under /root, which only root can pass through. Landlock still decides.
        kept = 1 << CAP_DAC_OVERRIDE
    header = struct.pack("Ii", CAPABILITY_VERSION, 0)
    call("capset", header, struct.pack("6I", kept, kept, kept, 0, 0, 0))
    if kept:
        prctl(AMBIENT, 2, CAP_DAC_OVERRIDE)
    prctl(NO_NEW_PRIVS, 1)


def supervise(child: int) -> int:
    """Adopt the job's orphans, so that they are counted, until its first process ends."""
    while (ended := os.wait())[0] != child:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


def main() -> None:
    """Confine this process as the first argument's plan says, then become the command after it."""
    plan, argv = json.loads(sys.argv[1]), sys.argv[2:]
    if (abi := min(landlock_abi(), plan["abi"])) < OLDEST_ABI:
        sys.exit("this kernel has no Landlock, or one older than Linux 5.19's")
    signal.signal(signal.SIGTERM, lambda *_: os.killpg(0, signal.SIGKILL))
    prctl(SET_PDEATHSIG, signal.SIGTERM)
    prctl(SET_SUBREAPER, 1)
    if child := os.fork():
        os.closerange(3, 2**16)
        os._exit(supervise(child))
    give_up_privileges(plan["user"])
    restrict_files(plan["rules"], abi)
    restrict_calls(abi, plan["network"], owns_host_files=plan["user"] is None)
    for name, limits in plan["rlimits"].items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name.upper()}"), limits)
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execvp(argv[0], argv)


if __name__ == "__main__":
    main()
