"""An 8-bit register machine with flags and a byte memory, sorting and checksumming its own data."""
from enum import IntEnum


class Op(IntEnum):
    HALT, LDI, LOAD, STORE, ADD, SUB, CMP, JMP, JZ, JNZ, JC, MOV, INC, XOR, ROL = range(15)


class Cpu:
    def __init__(self, program):
        self.memory = bytearray(512)
        self.memory[256 : 256 + len(program)] = bytes(program)
        self.registers = [0] * 8
        self.pc = 256
        self.zero = self.carry = False
        self.cycles = 0

    def fetch(self):
        byte = self.memory[self.pc]
        self.pc += 1
        return byte

    def set_flags(self, value):
        self.carry = not 0 <= value <= 0xFF
        self.zero = value & 0xFF == 0
        return value & 0xFF

    def run(self):
        r = self.registers
        while True:
            op, a, b = self.fetch(), self.fetch(), self.fetch()
            self.cycles += 1
            if op == Op.LOAD:
                r[a] = self.memory[r[b]]
            elif op == Op.STORE:
                self.memory[r[b]] = r[a]
            elif op == Op.CMP:
                self.set_flags(r[a] - r[b])
            elif op == Op.INC:
                r[a] = self.set_flags(r[a] + 1)
            elif op == Op.MOV:
                r[a] = r[b]
            elif op == Op.JMP or (op == Op.JZ and self.zero) or (op == Op.JNZ and not self.zero):
                self.pc = 256 + 3 * a
            elif op == Op.JC:
                if self.carry:
                    self.pc = 256 + 3 * a
            elif op == Op.LDI:
                r[a] = b
            elif op == Op.XOR:
                r[a] = self.set_flags(r[a] ^ r[b])
            elif op == Op.ROL:
                r[a] = (r[a] << 1 | r[a] >> 7) & 0xFF
            elif op == Op.HALT:
                return


SOURCE = [
    (Op.LDI, 7, 255), (Op.LDI, 6, 0), (Op.LDI, 0, 0), (Op.MOV, 1, 0), (Op.INC, 1, 0), (Op.LOAD, 2, 0), (Op.LOAD, 3, 1),
    (Op.CMP, 2, 3), (Op.JC, 11, 0), (Op.STORE, 3, 0), (Op.STORE, 2, 1), (Op.XOR, 5, 2), (Op.ROL, 5, 0), (Op.INC, 0, 0),
    (Op.CMP, 0, 7), (Op.JNZ, 3, 0), (Op.INC, 6, 0), (Op.JNZ, 2, 0), (Op.HALT, 0, 0),
]

for seed in (1, 2, 3):
    cpu = Cpu([byte for instruction in SOURCE for byte in instruction])
    cpu.memory[:256] = bytes((i * i * 37 + seed * 101 + i) % 256 for i in range(256))
    cpu.run()
    print(cpu.cycles, cpu.registers[5], list(cpu.memory[:256]) == sorted(cpu.memory[:256]))
