import functools
import math
import re
import xml.dom.minidom
from datetime import date
from decimal import Decimal
from math import sqrt as root

import pytest

import graphfarm as gf

VALUES = {"set": {1, 2}, "one": (1,), "odd": [math.inf, Decimal("0.10"), date(2027, 1, 1), b"\0", None, "it's"]}
PATTERN = re.compile("a")
HUGE = list(range(100_000))
count = 0


def sent(function):
    """What a drone would call."""
    graph = gf.Graph()
    graph.python(function=function)
    exec(graph.manifest()["spec"]["nodes"][0]["python"]["code"], module := {})
    return module["process"]


def factorial(number):
    return number * factorial(number - 1) if number else 1


def test_a_function_takes_along_what_it_names():
    offset, base = 3, 7

    def work(unused: "Nowhere" = base, *, day: str = "today") -> "Nowhere":  # noqa: F821
        text = """a
        b"""
        tag = xml.dom.minidom.parseString("<a/>").firstChild.tagName
        return [factorial(each) + offset for each in (3, 4)], root(16), VALUES, unused, day, text, tag

    process, expected = sent(work), work()
    offset = 100
    assert process() == expected
    assert expected[0] == [9, 27]


def uses_an_object():
    return PATTERN


def uses_much():
    return HUGE


def assigns():
    global count
    count += 1


def uses_nothing_known():
    return later()  # noqa: F821


@functools.wraps(factorial)
def decorated():
    pass


async def waits():
    pass


def assigning_closure():
    total = 0

    def add():
        nonlocal total
        total += 1

    return add


def largest():
    return max(1, 2)


def shadowing_closure(max):
    def compare():
        return max, largest()

    return compare


def without_source():
    exec("def typed(): pass", module := {})
    return module["typed"]


REFUSALS = {
    "'PATTERN' is outside it, and holds a Pattern": uses_an_object,
    "'HUGE' is longer than": uses_much,
    "with global or nonlocal": assigns,
    "only a drone's copy": assigning_closure(),
    "'later', which is not defined yet": uses_nothing_known,
    "has a decorator": decorated,
    "is async": waits,
    "write it with def": lambda: 1,
    "not a partial": functools.partial(factorial, 1),
    "has not kept the source": without_source(),
    "'max' would stand for two different things": shadowing_closure(5),
    "one argument for each of its 0 inputs": factorial,
}


@pytest.mark.parametrize("message", REFUSALS)
def test_what_cannot_be_sent_is_refused(message):
    with pytest.raises(gf.GraphError, match=message):
        sent(REFUSALS[message])
