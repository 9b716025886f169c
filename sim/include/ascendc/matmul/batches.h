// Where each matrix of a batch lies.
#pragma once

#include "results.h"

namespace msdump_sim::matmul {

// The five axes that a tiling gives for a batched tensor. A matrix is S by D.
struct Axes {
    int64_t b, s, n, g, d;
};

MSDUMP_CALL Axes a_axes(const TCubeTiling& t) {
    return {t.ALayoutInfoB, t.ALayoutInfoS, t.ALayoutInfoN, t.ALayoutInfoG, t.ALayoutInfoD};
}

MSDUMP_CALL Axes b_axes(const TCubeTiling& t) {
    return {t.BLayoutInfoB, t.BLayoutInfoS, t.BLayoutInfoN, t.BLayoutInfoG, t.BLayoutInfoD};
}

MSDUMP_CALL Axes c_axes(const Job& job) {
    const TCubeTiling& t = job.tiling;
    return {t.CLayoutInfoB, t.CLayoutInfoS1, t.CLayoutInfoN, t.CLayoutInfoG,
            c_row_length(job, t.CLayoutInfoS2)};
}

// In these layouts one row of every matrix comes before the next row of any.
MSDUMP_CALL bool interleaves(const Form& form) {
    return form.layout == LayoutMode::BSNGD || form.layout == LayoutMode::SBNGD;
}

MSDUMP_CALL int64_t interleaved_pitch(const Form& form, const Axes& axes) {
    return axes.n * axes.g * axes.d * (form.layout == LayoutMode::SBNGD ? axes.b : 1);
}

// In elements.
MSDUMP_CALL int64_t start_of_matrix(const Form& form, const Axes& axes, int64_t index) {
    if (!interleaves(form)) return index * axes.s * axes.d;
    const int64_t heads = most(1, axes.n * axes.g);
    return (form.layout == LayoutMode::SBNGD ? index : index / heads * heads * axes.s + index % heads) *
           axes.d;
}

// How many products are added into one matrix of C, which then has no G axis.
MSDUMP_CALL int64_t products_per_result(const Job& job) {
    const TCubeTiling& tiling = job.tiling;
    if (job.declared->a.layout == LayoutMode::NORMAL || tiling.CLayoutInfoG != 1) return 1;
    return most(1, most(tiling.ALayoutInfoG, tiling.BLayoutInfoG));
}

MSDUMP_CALL int64_t product_count(const Job& job) { return most(job.a_batches, job.b_batches); }

// An input that lacks an axis is used again along it.
MSDUMP_CALL int64_t matrix_for(const Job& job, bool is_a, int64_t product) {
    const Axes a = a_axes(job.tiling), b = b_axes(job.tiling);
    const Axes& own = is_a ? a : b;
    const int64_t groups = most(a.g, b.g), heads = most(a.n, b.n);
    if (job.declared->a.layout == LayoutMode::NORMAL || own.g < 1 || own.n < 1 || own.b < 1 ||
        (own.g == groups && own.n == heads && own.b == most(a.b, b.b)))
        return product * (is_a ? job.a_batches : job.b_batches) / product_count(job);
    const int64_t group = product % groups, head = product / groups % heads, batch = product / groups / heads;
    return ((own.b == 1 ? 0 : batch) * own.n + head % own.n) * own.g + group % own.g;
}

// `stride` is the distance between matrices in elements, or 0 for the one that the layout implies.
MSDUMP_CALL Input input_for(const Job& job, const Input& first, bool is_a, int64_t product, int64_t stride) {
    const Form& form = is_a ? job.declared->a : job.declared->b;
    const Piece all{form, first, is_a, 0, is_a ? job.single.m : job.single.n, 0, job.single.k};
    const int64_t index = matrix_for(job, is_a, product);
    const Axes given = is_a ? a_axes(job.tiling) : b_axes(job.tiling);
    const bool is_padded = form.space != Space::kGlobal || form.format == CubeFormat::NZ;
    const int64_t height = form.space == Space::kL1          ? all.rows_for(all.height())
                           : is_padded && !interleaves(form) ? padded(all.height(), kFractalRows)
                                                             : all.height();
    const int64_t width = is_padded ? padded(all.width(), form.per_block()) : all.width();
    const bool is_interleaved = interleaves(form) && form.space != Space::kL1;
    const int64_t start = stride != 0 && form.format == CubeFormat::ND ? index * stride
                          : is_interleaved
                              ? start_of_matrix(form, {given.b, height, given.n, given.g, width}, index)
                              : index * height * width;
    const bool is_cut = job.config().batchMode == BatchMode::SINGLE_LARGE_THAN_L1;
    const int64_t pitch = is_interleaved ? interleaved_pitch(form, given) : is_cut ? 0 : all.width();
    return {moved(first.address, form.bytes(start)), first.is_transposed, pitch};
}

// The distance between two matrices of C, in elements.
MSDUMP_CALL int64_t result_stride(const Job& job) {
    const Form& c = job.declared->c;
    const int64_t columns = job.tiling.singleCoreN;
    if (interleaves(c)) return c_row_length(job, columns);
    const int64_t width = c.format == CubeFormat::NZ && c.bits == 32 ? padded(columns, kFractalRows)
                          : c.space == Space::kGlobal                ? columns
                                                                     : padded(columns, c.per_block());
    return job.tiling.singleCoreM * width;
}

MSDUMP_CALL Output output_for(const Job& job, const Output& first, int64_t product) {
    const Form& c = job.declared->c;
    const int64_t terms = products_per_result(job);
    return {moved(first.address, c.bytes(product / terms * result_stride(job))),
            terms > 1 ? uint8_t{kAtomicAdd} : first.atomic, first.is_sequential,
            interleaves(c) ? interleaved_pitch(c, c_axes(job)) : 0};
}

// IterateNBatch runs one batch after another.
MSDUMP_CALL int64_t results_per_round(const Job& job) {
    return product_count(job) / products_per_result(job);
}

MSDUMP_CALL void move_to_round(Job& job, const Job& first, int64_t round) {
    const Declaration& declared = *job.declared;
    const int64_t a_start = start_of_matrix(declared.a, a_axes(job.tiling), round * job.a_batches);
    const int64_t b_start = start_of_matrix(declared.b, b_axes(job.tiling), round * job.b_batches);
    job.a.address = moved(first.a.address, declared.a.bytes(a_start));
    job.b.address = moved(first.b.address, declared.b.bytes(b_start));
    job.bias =
        moved(first.bias, declared.bias.bytes(round * results_per_round(job) * job.tiling.CLayoutInfoS2));
}

MSDUMP_CALL Address results_of_round(const Job& job, const Address& first, int64_t round) {
    const Form& c = job.declared->c;
    return moved(first, c.bytes(start_of_matrix(c, c_axes(job), round * results_per_round(job))));
}

}  // namespace msdump_sim::matmul
