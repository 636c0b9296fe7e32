/* Segments a volume that is in this program's own GPU memory, into its own GPU memory, on its own
 * stream: voxhalo copies nothing. The mask is then compared with the CPU's.
 * The exit status is 0 if they are the same, 77 if there is no GPU, and otherwise 1. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <voxhalo/voxhalo.h>

enum { SIDE = 128, CENTRE = SIDE / 2, RADIUS = 40, COUNT = SIDE * SIDE * SIDE, NO_GPU = 77 };

static void check_cuda(cudaError_t error) {
    if (error != cudaSuccess) {
        fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
        exit(1);
    }
}

static void check(const vh_context *context, vh_status status) {
    if (status != VH_OK) {
        fprintf(stderr, "voxhalo: %s\n", vh_context_error(context));
        exit(1);
    }
}

/* A ball of -800 in a background of 40, with noise. */
static void draw_ball(int16_t *voxels) {
    uint32_t noise = 1;
    for (int index = 0; index < COUNT; index++) {
        const int x = index % SIDE - CENTRE, y = index / SIDE % SIDE - CENTRE,
                  z = index / (SIDE * SIDE) - CENTRE;
        const int value = x * x + y * y + z * z < RADIUS * RADIUS ? -800 : 40;
        noise = noise * 1664525 + 1013904223;
        voxels[index] = (int16_t)(value + (int)(noise >> 24) - 128);
    }
}

/* Both buffers are in `memory`. The images are only views of them, and freeing one leaves its
 * buffer alone. */
static void segment(vh_context *context, vh_memory memory, void *voxels, void *mask_voxels) {
    const int64_t size[] = {SIDE, SIDE, SIDE};
    vh_image *scan, *mask;
    check(context, vh_image_wrap(context, VH_INT16, 3, size, memory, voxels, &scan));
    check(context, vh_image_wrap(context, VH_UINT8, 3, size, memory, mask_voxels, &mask));

    /* An output that is NULL becomes a new image in the input's memory; any other is filled. */
    vh_image *smooth = NULL;
    const vh_point seed = {{CENTRE, CENTRE, CENTRE}, VH_SPACE_VOXEL};
    vh_grow_options grow = VH_GROW_OPTIONS;
    grow.seed = &seed;
    grow.seed_count = 1;
    grow.upper = -500;
    check(context, vh_median(context, scan, NULL, &smooth));
    check(context, vh_grow(context, smooth, &grow, &mask));

    const vh_report *report = vh_context_report(context);
    printf("%s: %.0f voxels; growing spent %g ms on transfers\n",
           report->device == VH_DEVICE_CUDA ? "GPU" : "CPU", vh_context_result(context, "voxels"),
           report->upload_ms + report->download_ms);
    vh_image_free(smooth);
    vh_image_free(mask);
    vh_image_free(scan);
}

int main(void) {
    vh_context *context = vh_context_create();
    if (!context) {
        fputs("out of memory\n", stderr);
        return 1;
    }
    if (vh_context_set_device(context, VH_DEVICE_CUDA, 0) != VH_OK) {
        fprintf(stderr, "This example needs a GPU: %s\n", vh_context_error(context));
        vh_context_free(context);
        return NO_GPU;
    }
    static int16_t scan[COUNT];
    static uint8_t from_gpu[COUNT], from_cpu[COUNT];
    draw_ball(scan);

    cudaStream_t stream;
    void *device_scan, *device_mask;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check_cuda(cudaMalloc(&device_scan, sizeof scan));
    check_cuda(cudaMalloc(&device_mask, sizeof from_gpu));
    vh_context_set_cuda_stream(context, stream);

    /* The upload stands for your own kernels. The steps queue behind it, so nothing waits here. */
    check_cuda(cudaMemcpyAsync(device_scan, scan, sizeof scan, cudaMemcpyHostToDevice, stream));
    segment(context, VH_MEMORY_CUDA, device_scan, device_mask);
    check_cuda(
        cudaMemcpyAsync(from_gpu, device_mask, sizeof from_gpu, cudaMemcpyDeviceToHost, stream));
    check_cuda(cudaStreamSynchronize(stream));

    check(context, vh_context_set_device(context, VH_DEVICE_CPU, 0));
    segment(context, VH_MEMORY_HOST, scan, from_cpu);

    vh_context_free(context);
    check_cuda(cudaFree(device_mask));
    check_cuda(cudaFree(device_scan));
    check_cuda(cudaStreamDestroy(stream));

    const bool same = memcmp(from_gpu, from_cpu, sizeof from_cpu) == 0;
    puts(same ? "The masks are identical." : "The masks differ.");
    return same ? 0 : 1;
}
