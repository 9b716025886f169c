"""A case for each form of the high-level calls, with the result that NumPy computes in double precision."""

from support.library_models.activations import activation_cases
from support.library_models.norms import norm_cases
from support.library_models.quantisation import quantisation_cases
from support.library_models.reductions import reduction_cases
from support.library_models.reshaping import reshaping_cases
from support.library_models.selection import filter_cases, sort_cases
from support.library_models.softmax import softmax_cases

# The inputs come from one stream of random numbers, so they depend on this order.
CASES = [
    *softmax_cases(),
    *norm_cases(),
    *activation_cases(),
    *quantisation_cases(),
    *reduction_cases(),
    *filter_cases(),
    *sort_cases(),
    *reshaping_cases(),
]
