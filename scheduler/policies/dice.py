"""Random choices, from the generator that Java specifies: with DCworms's seed they are DCworms's."""


class Dice:
    _MULTIPLIER = 0x5DEECE66D

    def __init__(self, seed: int) -> None:
        self._state = (seed ^ self._MULTIPLIER) % 2**48

    def below(self, bound: int) -> int:
        while True:
            self._state = (self._state * self._MULTIPLIER + 11) % 2**48
            bits = self._state >> 17
            if bound.bit_count() == 1:
                return bits * bound >> 31
            # The last, incomplete run of values would favour the low ones.
            if bits - bits % bound + bound <= 2**31:
                return bits % bound
