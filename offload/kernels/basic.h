/* Kernels that know nothing of heat: filling, copying, folding and packing. */
#ifndef HEAT_KERNELS_BASIC_H
#define HEAT_KERNELS_BASIC_H

#include "offload/kernels/kernel.h"

typedef struct {
    HeatLayout layout;
    double value;
} HeatFillArgs;

#define HEAT_FILL_ARRAYS(IN, OUT) OUT(double, to)
HEAT_POINT(fill, HeatFillArgs, HEAT_FILL_ARRAYS)
{
    to[heat_layout_at(args.layout, i, j, k)] = args.value;
}

HEAT_POINT(shift, HeatFillArgs, HEAT_FILL_ARRAYS)
{
    to[heat_layout_at(args.layout, i, j, k)] += args.value;
}

typedef struct {
    HeatLayout from, to;
} HeatCopyArgs;

#define HEAT_COPY_ARRAYS(IN, OUT) IN(double, from) OUT(double, to)
HEAT_POINT(copy, HeatCopyArgs, HEAT_COPY_ARRAYS)
{
    to[heat_layout_at(args.to, i, j, k)] = from[heat_layout_at(args.from, i, j, k)];
}

#define HEAT_COPY_BYTES_ARRAYS(IN, OUT) IN(uint8_t, from) OUT(uint8_t, to)
HEAT_POINT(copy_bytes, HeatCopyArgs, HEAT_COPY_BYTES_ARRAYS)
{
    to[heat_layout_at(args.to, i, j, k)] = from[heat_layout_at(args.from, i, j, k)];
}

typedef struct {
    int64_t inputs, outputs;
    int64_t fold;
} HeatFoldArgs;

/* Output i of tally j combines every `outputs`-th input. */
HEAT_POINT(fold, HeatFoldArgs, HEAT_COPY_ARRAYS)
{
    double result = heat_fold_nothing((int)args.fold);
    for (int64_t n = i; n < args.inputs; n += args.outputs) {
        result = heat_fold((int)args.fold, result, from[j * args.inputs + n]);
    }
    to[j * args.outputs + i] = result;
}

enum {
    HEAT_PIECE_CELLS = 256
};

/* A few rows of cells in a field, and where they lie, one after another, in a buffer. */
typedef struct {
    int64_t field, buffer;
    uint32_t width, count;
} HeatPiece;
HEAT_DEFINE_ARRAY(HeatPiece);

typedef struct {
    int64_t row;
    int32_t item_bytes; /* 1, 4 or 8 */
    int32_t unpacks;
} HeatPackArgs;

/* Moves cell i of piece j to the buffer, or back. One launch serves all neighbours. */
#define HEAT_PACK_ARRAYS(IN, OUT) IN(HeatPiece, pieces) IN(void, from) OUT(void, to)
HEAT_POINT(pack, HeatPackArgs, HEAT_PACK_ARRAYS)
{
    const HeatPiece piece = pieces[j];
    const uint32_t n = (uint32_t)i;
    if (n >= piece.count) {
        return;
    }
    const int64_t in_field = piece.field + (n / piece.width) * args.row + n % piece.width;
    const int64_t source = args.unpacks ? piece.buffer + n : in_field;
    const int64_t target = args.unpacks ? in_field : piece.buffer + n;
    if (args.item_bytes == 8) {
        ((HEAT_GLOBAL uint64_t *)to)[target] = ((HEAT_GLOBAL const uint64_t *)from)[source];
    } else if (args.item_bytes == 4) {
        ((HEAT_GLOBAL uint32_t *)to)[target] = ((HEAT_GLOBAL const uint32_t *)from)[source];
    } else {
        ((HEAT_GLOBAL uint8_t *)to)[target] = ((HEAT_GLOBAL const uint8_t *)from)[source];
    }
}

enum {
    HEAT_SPIN_CHAINS = 16,
    HEAT_SPIN_LINKS = 32
};

/* Nothing but independent chains of fused multiply-adds, to measure their rate. With a value of 1
 * each link adds 1, so the answer can be checked. */
#define HEAT_SPIN_ARRAYS(IN, OUT) OUT(double, values)
HEAT_POINT(spin, HeatFillArgs, HEAT_SPIN_ARRAYS)
{
    const double start = values[i];
    double chains[HEAT_SPIN_CHAINS];
    HEAT_UNROLL
    for (int chain = 0; chain < HEAT_SPIN_CHAINS; chain++) {
        chains[chain] = start + chain;
    }
    HEAT_UNROLL
    for (int link = 0; link < HEAT_SPIN_LINKS; link++) {
        HEAT_UNROLL
        for (int chain = 0; chain < HEAT_SPIN_CHAINS; chain++) {
            chains[chain] = fma(chains[chain], args.value, args.value);
        }
    }
    double sum = 0;
    HEAT_UNROLL
    for (int chain = 0; chain < HEAT_SPIN_CHAINS; chain++) {
        sum += chains[chain];
    }
    values[i] = sum / HEAT_SPIN_CHAINS - 0.5 * (HEAT_SPIN_CHAINS - 1);
}

#endif
