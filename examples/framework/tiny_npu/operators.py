"""Each function is one aclnn call. It allocates the result, and plans one or more launches."""

from .executors import run
from .memory import empty


def embedding(table, token):
    def plan(executor, table, token, result):
        row = executor.intermediate(result.shape, table.dtype)
        executor.launch("GatherV2", "gather", table, token, row)
        executor.launch("Cast", "cast_up", row, result)

    return run("aclnnEmbedding", plan, table, token, empty((1, table.shape[1])))


def linear(x, weight, bias):
    def plan(executor, x, weight, bias, result):
        product = executor.intermediate(result.shape, "float32")
        executor.launch("MatMul", "mat_mul", x, weight, product, rows=weight.shape[0])
        executor.launch("Add", "add", product, bias, result)

    return run("aclnnAddmm", plan, x, weight, bias, empty((1, weight.shape[1])))


def project(x, weight):
    def plan(executor, x, weight, result):
        product = executor.intermediate(result.shape, "float32")
        executor.launch("MatMul", "mat_mul", x, weight, product, rows=weight.shape[0])
        executor.launch("Cast", "cast_down", product, result)

    return run("aclnnMatmul", plan, x, weight, empty((1, weight.shape[1]), "float16"))


def _one_launch(operator, kernel):
    return lambda executor, *operands, **tiling: executor.launch(operator, kernel, *operands, **tiling)


def add(a, b):
    return run("aclnnAdd", _one_launch("Add", "add"), a, b, empty(a.shape))


def rms_norm(x, epsilon):
    return run("aclnnRmsNorm", _one_launch("RmsNorm", "rms_norm"), x, epsilon, empty(x.shape))


def scatter(x, slot, cache):
    return run("aclnnInplaceScatter", _one_launch("Scatter", "scatter"), x, slot, cache)


def attention(query, cache, length, scale, out):
    return run("aclnnAttention", _one_launch("Attention", "attention"), query, cache, out, rows=length, scale=scale)


def argmax(x, out):
    return run("aclnnArgMax", _one_launch("ArgMax", "arg_max"), x, out, columns=x.shape[-1])
