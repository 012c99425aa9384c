"""Linking a header bare for a Cortex-M0 and for an ATmega328P, and running it in an emulator.

Each function takes C that defines `void run(const INPUT *x, int32_t *out)`, and rows for it.
"""

import re
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np

STRICT = ["-Os", "-Wall", "-Wextra", "-Werror"]
M0_GCC = ["arm-none-eabi-gcc", "-mcpu=cortex-m0", "-mthumb", "-std=c99", "-ffreestanding", *STRICT]
M0_LINK = ["-ffunction-sections", "-nostdlib", "-Wl,--gc-sections,-e,run,-Ttext=0", "-lgcc"]
AVR_GCC = ["avr-gcc", "-mmcu=atmega328p", *STRICT]
C_TYPES = {"int16": "int16_t", "float32": "float", "float64": "double"}
ANSWER = """#include "m.h"
void run(const INPUT *x, int32_t *out) { *out = m_predict(x); }
"""
SCORES = """#include "m.h"
void run(const INPUT *x, int32_t *out) { m_scores(x, out); }
"""

RAM = 0x2000_0000
RAM_BYTES = 0x10_0000
FLASH_BYTES = 0x10_0000

# It copies each row into RAM, where a sensor's would be, and prints the outputs and the cycles.
# Last it prints how many bytes of RAM the stack never reached.
AVR_MAIN = """
#include <avr/interrupt.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
static const INPUT rows[][WIDTH] PROGMEM = {ROWS};
static INPUT row[WIDTH];
static int32_t out[OUTPUTS];
static volatile uint16_t overflows;
extern uint8_t __heap_start;
ISR(TIMER1_OVF_vect) { overflows++; }
static void put(char c) { loop_until_bit_is_set(UCSR0A, UDRE0); UDR0 = c; }
static void print(uint32_t value) {
    put('<');
    for (int shift = 28; shift >= 0; shift -= 4) put("0123456789abcdef"[value >> shift & 15]);
    put('>');
    put('\\n');
}
int main(void) {
    volatile uint8_t *free_byte = &__heap_start;
    while (free_byte < (uint8_t *)SP) *free_byte++ = 0xA5;
    UCSR0B = _BV(TXEN0);
    TIMSK1 = _BV(TOIE1);
    sei();
    for (unsigned i = 0; i < sizeof rows / sizeof row; i++) {
        memcpy_P(row, rows[i], sizeof row);
        TCCR1B = _BV(CS10);
        TCNT1 = 0;
        overflows = 0;
        run(row, out);
        uint32_t cycles = TCNT1;
        cycles += (uint32_t)overflows << 16;
        TCCR1B = 0;
        for (unsigned c = 0; c < OUTPUTS; c++) print(out[c]);
        print(cycles);
    }
    for (free_byte = &__heap_start; *free_byte == 0xA5;) free_byte++;
    print(free_byte - &__heap_start);
    cli();
    sleep_mode();
}
"""


@dataclass
class Run:
    """`work` is each row's instructions on the M0, and its cycles on the AVR."""

    outputs: np.ndarray
    work: np.ndarray
    flash: int
    ram: int = 0


def missing(*programs):
    return [program for program in programs if not shutil.which(program)]


def output_of(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout + done.stderr


def sections(folder, program, file):
    """The bytes of code and constants, of initialised variables, and of the other variables."""
    return map(int, output_of(folder, program, file).splitlines()[1].split()[:3])


def link_for_m0(folder, source, dtype):
    """Writes m0.elf, and gives its bytes of flash, with any routines of the compiler's library."""
    (folder / "m0.c").write_text(source.replace("INPUT", C_TYPES[np.dtype(dtype).name]))
    output_of(folder, *M0_GCC, "m0.c", *M0_LINK, "-o", "m0.elf")
    code, initialised, _ = sections(folder, "arm-none-eabi-size", "m0.elf")
    return code + initialised


def on_m0(folder, source, rows, outputs=1, counted=0):
    """Counting is slow, so it is done only for the first `counted` rows."""
    from unicorn import UC_ARCH_ARM, UC_HOOK_BLOCK, UC_MODE_MCLASS, UC_MODE_THUMB, Uc, arm_const

    flash = link_for_m0(folder, source, rows.dtype)
    output_of(folder, "arm-none-eabi-objcopy", "-O", "binary", "m0.elf", "m0.bin")
    image = (folder / "m0.bin").read_bytes()
    symbols = output_of(folder, "arm-none-eabi-nm", "m0.elf")
    entry = int(re.search(r"(\w+) T run$", symbols, re.MULTILINE)[1], 16)
    end = FLASH_BYTES - 4
    out = RAM + RAM_BYTES // 2

    def results(rows, hook=None):
        chip = Uc(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS)
        chip.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M0)
        chip.mem_map(0, FLASH_BYTES)
        chip.mem_map(RAM, RAM_BYTES)
        chip.mem_write(0, image)
        if hook:
            chip.hook_add(UC_HOOK_BLOCK, hook)
        for row in rows:
            chip.mem_write(RAM, row.tobytes())
            chip.reg_write(arm_const.UC_ARM_REG_R0, RAM)
            chip.reg_write(arm_const.UC_ARM_REG_R1, out)
            chip.reg_write(arm_const.UC_ARM_REG_SP, RAM + RAM_BYTES)
            chip.reg_write(arm_const.UC_ARM_REG_LR, end | 1)
            chip.emu_start(entry | 1, end)
            yield np.frombuffer(chip.mem_read(out, 4 * outputs), np.int32)

    blocks = []
    work = []
    for _ in results(rows[:counted], lambda _, address, size, __: blocks.append((address, size))):
        lengths = {block: _instructions(image, *block) for block in set(blocks)}
        work.append(sum(map(lengths.get, blocks)))
        blocks.clear()
    return Run(np.array(list(results(rows))), np.array(work), flash)


def _instructions(image, address, size):
    """A Thumb instruction has two bytes, or four if its first five bits are 11101 or more."""
    count = 0
    end = address + size
    while address < end:
        address += 4 if image[address + 1] >> 3 >= 0b11101 else 2
        count += 1
    return count


def on_avr(folder, source, rows, outputs=1, language=("-std=gnu99",)):
    """`flash` leaves out the rows. `ram` has the row, the outputs and the deepest stack."""
    numbers = ", ".join(str(row).replace("[", "{").replace("]", "}") for row in rows.tolist())
    program = (source + AVR_MAIN).replace("INPUT", C_TYPES[rows.dtype.name])
    program = program.replace("WIDTH", str(rows.shape[1])).replace("OUTPUTS", str(outputs))
    program = program.replace("ROWS", numbers.replace("nan", '__builtin_nanf("")'))
    (folder / "avr.c").write_text(program)
    output_of(folder, *AVR_GCC, *language, "avr.c", "-o", "avr.elf")
    code, initialised, _ = sections(folder, "avr-size", "avr.elf")
    printed = output_of(folder, "simavr", "-m", "atmega328p", "-f", "16000000", "avr.elf")
    *words, unreached = (int(word, 16) for word in re.findall(r"<(\w{8})>", printed))
    table = np.array(words, np.uint32).view(np.int32).reshape(len(rows), outputs + 1)
    return Run(table[:, :-1], table[:, -1], code + initialised - rows.nbytes, 2048 - unreached)
