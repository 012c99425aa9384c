"""Both headers link bare and run on an emulated Cortex-M0 and ATmega328P."""

import re

import numpy as np
import pandas as pd
import pytest

from emulators import ANSWER, SCORES, link_for_m0, missing, on_avr, on_m0, output_of
from onebit.classifier import IntegerModel, load
from onebit.classifier.export.c_header import c_header, integer_header
from random_models import LAYOUTS, extreme_rows, random_model
from support import ROOT

needs_m0 = pytest.mark.skipif(
    bool(missing("arm-none-eabi-gcc")), reason="needs Debian's gcc-arm-none-eabi"
)
needs_avr = pytest.mark.skipif(
    bool(missing("avr-gcc", "simavr")), reason="needs Debian's gcc-avr, avr-libc and simavr"
)
ARDUINO = ("-x", "c++", "-std=gnu++11")
PIXELS = {"units": ("pixel",), "unused": 0}


def written(folder, **layout):
    """The integer model of this layout, whose header is now in the folder, and its rows."""
    model, X = random_model(**layout)
    integer = IntegerModel(model)
    (folder / "m.h").write_text(integer_header(integer, "m"))
    return integer, X


def check_float_header(run, model, X, folder):
    (folder / "m.h").write_text(c_header(model, "m"))
    scores = model.scores(X)
    second, first = np.sort(scores)[:, -2:].T
    clear = np.flatnonzero(first - second > 0.01)[:6]
    answers = run(folder, ANSWER, X[clear].astype(model.input_type)).outputs[:, 0]
    assert np.array_equal(answers, scores[clear].argmax(axis=1))


def routines(folder):
    """Those that the M0's program took from the compiler's library."""
    return re.findall(r" [TW] (__\w+)", output_of(folder, "arm-none-eabi-nm", "m0.elf"))


@needs_m0
@pytest.mark.parametrize("layout", LAYOUTS)
def test_on_a_cortex_m0(layout, tmp_path):
    integer, X = written(tmp_path, **LAYOUTS[layout])
    Q = np.vstack([integer.quantise(X[:10]), extreme_rows(integer, 3)])
    wanted = integer.scores(Q)
    assert np.array_equal(on_m0(tmp_path, SCORES, Q, wanted.shape[1]).outputs, wanted)
    # An M0 has no instruction for floats, division or long products, so each would be a routine.
    assert not [name for name in routines(tmp_path) if "aeabi" in name or "gnu" in name]

    check_float_header(on_m0, integer.model, X, tmp_path)
    assert "__aeabi_fadd" in routines(tmp_path) or "__aeabi_dadd" in routines(tmp_path)
    assert not [name for name in routines(tmp_path) if "div" in name]


@needs_avr
@pytest.mark.parametrize("layout", LAYOUTS)
def test_on_an_atmega328p_whose_int_has_16_bits(layout, tmp_path):
    integer, X = written(tmp_path, **LAYOUTS[layout])
    Q = np.vstack([integer.quantise(X[:3]), extreme_rows(integer, 2)])
    wanted = integer.scores(Q)
    assert np.array_equal(on_avr(tmp_path, SCORES, Q, wanted.shape[1], ARDUINO).outputs, wanted)
    if integer.model.input_type == np.float32:
        check_float_header(on_avr, integer.model, X, tmp_path)
    else:
        # Its doubles have 32 bits, which would give wrong answers.
        with pytest.raises(RuntimeError, match="needs_doubles_of_64_bits"):
            check_float_header(on_avr, integer.model, X, tmp_path)


@needs_avr
def test_tables_larger_than_the_avrs_ram_stay_in_flash(tmp_path):
    model, X = random_model(levels=255, d=100, k=30)
    assert model.nbytes_ > 2048
    check_float_header(on_avr, model, X, tmp_path)


@needs_avr
def test_a_released_model_whose_biases_are_doubles_runs_on_the_avr(tmp_path):
    folder = ROOT / "tests/released/v1"
    model = load(folder / "one_bit.npz")
    assert model.tables["bias"].dtype == np.float64
    check_float_header(on_avr, model, model.encode(pd.read_csv(folder / "labels.csv")), tmp_path)


@needs_avr
def test_a_model_of_mnists_shape_fits_beside_its_image(tmp_path):
    integer, X = written(tmp_path, levels=2, d=784, k=10, hidden=1860, units=("pixel",), unused=67)
    assert 2400 < integer.model.nbytes_ <= 2500
    Q = integer.quantise(X[:1])
    run = on_avr(tmp_path, SCORES, Q, 10)
    assert np.array_equal(run.outputs, integer.scores(Q))
    assert Q.nbytes < run.ram < 2000


@needs_m0
@pytest.mark.parametrize(
    ("layout", "instructions"),
    [({"levels": 3}, 4000), ({"levels": 2, "hidden": 1269}, 500_000)],
    ids=["linear", "random features"],
)
def test_models_of_satellites_shape_are_small_and_quick(layout, instructions, tmp_path):
    integer, X = written(tmp_path, d=36, k=6, **PIXELS, **layout)
    run = on_m0(tmp_path, ANSWER, integer.quantise(X[:1]), counted=1)
    assert integer.model.nbytes_ < run.flash <= integer.model.nbytes_ + 500
    assert instructions / 2 < run.work[0] <= instructions


@needs_m0
def test_one_bit_weights_take_no_multiplication(tmp_path):
    def multiplications(levels, k):
        """In the loop over a row's weights, which is the shortest loop that loads a byte."""
        written(tmp_path, levels=levels, d=40, k=k, **PIXELS)
        link_for_m0(tmp_path, ANSWER, np.int16)
        listing = output_of(tmp_path, "arm-none-eabi-objdump", "-d", "--no-show-raw-insn", "m0.elf")
        code = {int(at, 16): text for at, text in re.findall(r"^ +(\w+):\t(.*)", listing, re.M)}
        loops = []
        for end, text in code.items():
            if branch := re.match(r"b\w*\.n\t(\w+)", text):
                start = int(branch[1], 16)
                loops.append(" ".join(code[at] for at in code if start <= at <= end))
        return min((loop for loop in loops if "ldrb" in loop), key=len).count("muls")

    assert multiplications(levels=2, k=10) == 0
    assert multiplications(levels=15, k=10) == 1


@needs_m0
@pytest.mark.parametrize("is_integer", [True, False])
def test_names_take_flash_only_if_they_are_used(is_integer, tmp_path):
    integer, _ = written(tmp_path, levels=2)
    if not is_integer:
        (tmp_path / "m.h").write_text(c_header(integer.model, "m"))

    def names_in(source):
        link_for_m0(tmp_path, source, np.int16 if is_integer else np.float32)
        output_of(tmp_path, "arm-none-eabi-objcopy", "-O", "binary", "m0.elf", "m0.bin")
        return set(re.findall(rb"class|feature", (tmp_path / "m0.bin").read_bytes()))

    assert names_in(ANSWER) == set()
    assert names_in(ANSWER.replace("m_predict(x)", "*m_classes[m_predict(x)]")) == {b"class"}
