import pytest

from packs.documentation.licences import identify, is_accepted, licence_of
from tests.packs.documentation.conftest import MIT

BSD = "Redistribution and use in source and binary forms, with or without\n modification. "
GPL = "GNU GENERAL PUBLIC LICENSE\n Version 3, 29 June 2007"


@pytest.mark.parametrize(
    ("text", "licence", "accepted"),
    [
        (MIT, "MIT", True),
        (BSD, "BSD-2-Clause", True),
        (BSD + "No name may be used to endorse or promote products.", "BSD-3-Clause", True),
        ("Apache License\n  Version 2.0, January 2004", "Apache-2.0", True),
        (
            "Permission to use, copy, modify, and/or distribute this software for any\n"
            "purpose with or without fee",
            "ISC",
            True,
        ),
        ("SPDX-License-Identifier: MIT OR GPL-2.0-only", "MIT OR GPL-2.0-only", True),
        (BSD + "All advertising materials mentioning it must say so.", "BSD-4-Clause", False),
        (GPL, "GPL-3.0", False),
        ("Mozilla Public License Version 2.0, or the " + GPL, "MPL-2.0", False),
        (MIT + GPL, "MIT AND GPL-3.0", False),
        (MIT + " The Software shall be used for Good, not Evil.", "MIT with restrictions", False),
        ("All rights reserved.", "unknown", False),
    ],
)
def test_a_licence_is_known_by_its_text(text, licence, accepted):
    assert identify(text) == licence
    assert is_accepted(licence) == accepted


def test_the_nearest_statement_counts_and_a_licence_file_comes_before_a_manifest(write):
    root = write(
        {
            "LICENSE": MIT,
            "a/package.json": '{"license": "ISC"}',
            "b/COPYING": GPL,
            "b/package.json": '{"license": "ISC"}',
            "c/package.json": "[]",
        }
    )
    assert [licence_of([root / name, root]) for name in "abc"] == ["ISC", "GPL-3.0", "MIT"]


@pytest.mark.parametrize(
    ("expression", "accepted"),
    [
        ("(MIT AND GPL-3.0) OR ISC", True),
        ("MIT OR (GPL-3.0 AND LGPL)", True),
        ("MIT OR GPL-3.0 AND LGPL", True),
        ("(MIT OR GPL-3.0) AND LGPL", False),
        ("(GPL-3.0 AND MIT) OR (ISC AND LGPL)", False),
        ("(mit or GPL-2.0+)", True),
        ("MIT OR GPL-2.0 WITH Classpath-exception-2.0", True),
        ("MIT OR GPL-3.0 with restrictions", False),
        *(
            (text, False)
            for text in ("", "()", "MIT OR", "(MIT", "AND", "( OR x y", "See LICENSE, please")
        ),
        pytest.param("(GPL OR " * 3000 + "GPL" + ")" * 3000, False, id="deep"),
    ],
)
def test_an_expression_is_read_as_spdx_reads_it(expression, accepted):
    assert is_accepted(expression) == accepted


def test_a_choice_in_one_file_does_not_excuse_another_files_licence(write):
    root = write({"COPYING": GPL, "LICENSE": "SPDX-License-Identifier: LGPL OR MIT"})
    assert licence_of([root]) == "GPL-3.0 AND (LGPL OR MIT)"
    assert not is_accepted(licence_of([root]))
