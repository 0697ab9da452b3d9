"""Write a made-up git repository with three past fixes: `python sample_repository.py FOLDER`."""

import subprocess
import sys
from pathlib import Path

#: A function's name, its first form, its mended form, a test of the fix, and the commit's message.
FIXES = [
    (
        "total",
        "def total(prices):\n    return sum(prices)\n",
        "def total(prices):\n    return round(sum(prices), 2)\n",
        "self.assertEqual(shop.total([0.1, 0.2]), 0.3)",
        "Round totals to the cent\n\nA basket with items at ten and twenty cents showed a total "
        "with seventeen digits.",
    ),
    (
        "boxes",
        "def boxes(items, size):\n    return items // size\n",
        "def boxes(items, size):\n    return -(-items // size)\n",
        "self.assertEqual([shop.boxes(6, 3), shop.boxes(7, 3)], [2, 3])",
        "Count a box that is partly full\n\nThe items that were left over after the last full box "
        "were never shipped.",
    ),
    (
        "discounted",
        "def discounted(price, voucher):\n    return price - voucher\n",
        "def discounted(price, voucher):\n    return max(price - voucher, 0)\n",
        "self.assertEqual([shop.discounted(5, 2), shop.discounted(5, 8)], [3, 0])",
        "Keep a discounted price from going below zero\n\nA voucher worth more than the item made "
        "the shop owe money to the customer.",
    ),
]
TEST = """\
import unittest

import shop


class Test(unittest.TestCase):
    def test_{}(self):
        {}
"""


def commit(folder: Path, mended: int, message: str) -> None:
    forms = [new if at < mended else old for at, (_, old, new, *_) in enumerate(FIXES)]
    (folder / "shop.py").write_text("\n\n".join(forms))
    git = [
        "git",
        "-C",
        str(folder),
        "-c",
        "user.name=Sample",
        "-c",
        "user.email=sample@example.com",
    ]
    subprocess.run([*git, "add", "--all"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--no-gpg-sign", "-m", message], check=True)


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", str(folder)], check=True)
    commit(folder, 0, "Open the shop")
    for mended, (name, _, _, check, message) in enumerate(FIXES, 1):
        (folder / f"test_{name}.py").write_text(TEST.format(name, check))
        commit(folder, mended, message)
    print(folder.resolve())


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit("Name one folder that does not exist yet.")
    main(Path(sys.argv[1]))
