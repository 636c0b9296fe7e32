/* The median of 8-bit voxels. */
#include "cpu/simd.h"

typedef uint8_t brick_key;
typedef vh_uint8s lane;
#define LEAST_KEY 0
#define GREATEST_KEY UINT8_MAX
#define lane_min vh_min8
#define lane_max vh_max8
#define MEDIAN VH_CPU(median8)

#include "cpu/median_template.h"
