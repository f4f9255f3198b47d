// The sample's slow kernel. -DMENDED builds it as the author's tour leaves it.
#ifdef MENDED
#define BLOCKS_PER_SM 3
#define DECAY 0.9f
#else
#define BLOCKS_PER_SM 8
#define DECAY 0.9
#endif
constexpr int WINDOW = 28;

__device__ inline float faded(float x)
{
    return x * DECAY;
}

extern "C" __global__ void __launch_bounds__(256, BLOCKS_PER_SM)
    smooth(const float *in, float *out, int steps)
{
    float window[WINDOW] = {};
#pragma unroll 1
    for (int step = 0; step < steps; step++) {
        const float weight = faded(in[step * 256 + threadIdx.x]);
#pragma unroll
        for (int i = 0; i < WINDOW; i++)
            window[i] = window[i] * weight + i;
    }
#pragma unroll
    for (int i = 0; i < WINDOW; i++)
        out[i * 256 + threadIdx.x] = window[i];
}
