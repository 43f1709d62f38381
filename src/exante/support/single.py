"""exp, log and a maximum in single precision, as plain arithmetic, so that a compiled loop over them runs in SIMD.

Numba's own call the C library one number at a time, and NumPy's need a pass over memory each. The polynomials are
least-squares fits at Chebyshev points, good to about 2e-7.
"""

import numpy as np

from exante.support.arrays import Floats
from exante.support.jit import summing_step

Single = np.float32

_POWER_OF_TWO = tuple(map(Single, (0.0013390867, 0.0096663737, 0.055503571, 0.24022349, 0.69314719, 1)))
_LOG_OVER_EXCESS = tuple(
    map(Single, (-0.10134057, 0.1623419, -0.17247013, 0.19898565, -0.24970072, 0.33335114, -0.50000363, 0.99999994))
)
_LOG_OF_TWO, _ROOT_HALF = Single(np.log(2)), Single(0.5**0.5).view(np.int32)
_MANTISSA_BITS, _BIAS = 23, 127


@summing_step
def _bits(number: Single) -> np.int32:
    return np.float32(number).view(np.int32)


@summing_step
def _from_bits(bits: np.int32) -> Single:
    return np.int32(bits).view(np.float32)


@summing_step
def _polynomial(coefficients: tuple[Single, ...], at: Single) -> Single:
    total = Single(0)
    for coefficient in coefficients:
        total = total * at + coefficient
    return total


@summing_step
def exp(power: Single) -> Single:
    """0 below about -69, so that no product of the result is subnormal, which is slow; held at about 1e30 above 69."""
    twos = min(max(power * (Single(1) / _LOG_OF_TWO), Single(-100)), Single(100))
    whole = np.floor(twos + Single(0.5))
    scale = _from_bits((np.int32(whole) + _BIAS) << _MANTISSA_BITS)
    return scale * _polynomial(_POWER_OF_TWO, twos - whole) if twos > Single(-100) else Single(0)


@summing_step
def log(number: Single) -> Single:
    """Of a finite, normal number above 0."""
    bits = _bits(number)
    twos = np.int32(np.int32(bits - _ROOT_HALF) >> _MANTISSA_BITS)
    excess = _from_bits(bits - (twos << _MANTISSA_BITS)) - Single(1)
    return Single(twos) * _LOG_OF_TWO + excess * _polynomial(_LOG_OVER_EXCESS, excess)


@summing_step
def largest(numbers: Floats) -> Single:
    """Of numbers that are not NaN. LLVM vectorises the maximum of integers only, so their bits are put in order."""
    best = np.int32(-(2**31))
    for at in range(len(numbers)):
        best = max(best, _ordered(_bits(numbers[at])))
    return _from_bits(_ordered(best))


@summing_step
def _ordered(bits: np.int32) -> np.int32:
    """Its own inverse."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))
