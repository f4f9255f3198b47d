// Kernels that bring out many kinds of AMD instruction, for the targets that no library is built for.
#define KERNEL __attribute__((global)) void
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))
#define LANE __builtin_amdgcn_workitem_id_x()
#define HAS(name) __has_builtin(__builtin_amdgcn_##name)
#define B(name) __builtin_amdgcn_##name
template <class T, int N> using vector = T __attribute__((ext_vector_type(N)));
typedef _Float16 half;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned long u64;

template <class T> KERNEL integers(T *p, T k, int n) {
    T a = p[LANE], b = p[LANE + 64], c = p[LANE + 999];
    for (int i = 0; i < n; i++) {
        a = (a * b + c) ^ (a >> 3) ^ (k << (b & (T)7));
        b = __builtin_elementwise_max(a, b) / (c | (T)1) + __builtin_elementwise_add_sat(b, k) % (T)77;
        c = (a < k ? b - c : ~c & a) + __builtin_elementwise_popcount(a) + __builtin_elementwise_bitreverse(k) * (T)100;
        p[i] = __builtin_elementwise_min(__builtin_elementwise_sub_sat(a, c), b) + (k * (T)i >> 2) / (k | (T)3);
    }
    p[LANE] = a + b + c;
}

template <class T> KERNEL floats(T *p, T k, int n) {
    T a = p[LANE], b = p[LANE + 64], c = p[LANE + 999];
    for (int i = 0; i < n; i++) {
        a = a * b + (T)0.3 - __builtin_elementwise_abs(c) * (T)0.5 + k * k;
        b = __builtin_elementwise_max(-a, b) / c + __builtin_elementwise_floor(b) * (T)123.25 + __builtin_elementwise_sqrt(c);
        c = (a < k ? b : -c) + __builtin_elementwise_fma(a, (T)4.0, -k) + __builtin_elementwise_copysign(a, b);
        p[i] = __builtin_elementwise_minimum(a, c) + __builtin_elementwise_min(__builtin_elementwise_max(b, (T)0), (T)1) + __builtin_elementwise_trunc(k);
    }
    p[LANE] = a + b + c;
}

template <class To, class From> KERNEL convert(vector<To, 4> *out, vector<From, 4> *in) {
    out[LANE] = __builtin_convertvector(in[LANE], vector<To, 4>) + __builtin_convertvector(in[0], vector<To, 4>);
}

template <class T> KERNEL atomics(T *p, T **anywhere, T k) {
    SHARED T shared[64];
    T *places[] = {p + LANE, shared + LANE, anywhere[LANE] + 5}, sum = 0;
#pragma unroll
    for (T *at : places) {
        sum += __hip_atomic_fetch_add(at, k, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
        __hip_atomic_fetch_max(at + 1, sum, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_WORKGROUP);
        sum += __hip_atomic_exchange(at + 2, sum, __ATOMIC_SEQ_CST, __HIP_MEMORY_SCOPE_SYSTEM);
        __hip_atomic_compare_exchange_strong(at + 3, &sum, k, __ATOMIC_RELAXED, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
    }
    __builtin_nontemporal_store(sum + __builtin_nontemporal_load(p + 77 + LANE), p - LANE - 8);
}

template <class T> DEVICE __attribute__((noinline)) T called(T *p, int i) { return p[i] + p[i + 3]; }

template <class T> KERNEL memory(T *p, int n) {
    SHARED T shared[512];
    T own[40], many[72];
    for (int i = 0; i < n; i++)
        own[i % 40] = shared[i + LANE] = p[i * LANE];
    B(s_barrier)();
#pragma unroll
    for (int i = 0; i < 72; i++)
        many[i] = shared[LANE + 5 * i] + p[i];
    T sum = called(own, n) + own[LANE % 40];
#pragma unroll
    for (int i = 0; i < 72; i++)
        p[LANE + 64 * i] = sum += many[i] * many[71 - i];
}

template <class T> KERNEL product(const T *a, const T *b, T *c, int n) {
    T sums[8][8] = {};
    for (int k = 0; k < n; k++)
#pragma unroll
        for (int i = 0; i < 64; i++)
            sums[i / 8][i % 8] += a[k * n + LANE * 8 + i / 8] * b[k * 8 + i % 8];
#pragma unroll
    for (int i = 0; i < 64; i++)
        c[LANE * 64 + i] = sums[i / 8][i % 8];
}

KERNEL lanes(int *p, float *f, int n) {
    int a = p[LANE];
    a += B(update_dpp)(0, a, 0x111, 15, 15, true) + B(update_dpp)(n, a, 0x1b, 3, 12, false) + B(mov_dpp)(a, 0x140, 15, 15, true);
    a += B(ds_swizzle)(a, 0x41f) + B(ds_swizzle)(a, 0x80b1) + B(ds_bpermute)(n, a) + B(readlane)(a, n) + B(readfirstlane)(a);
    a += B(mbcnt_lo)(B(ballot_w64)(a > 3), 0) + B(s_getreg)(0x1801) + B(perm)(a, n, 0x5040100) + B(sad_u8)(a, n, 1) + B(alignbyte)(a, n, 1);
#if HAS(mov_dpp8)
    a += B(mov_dpp8)(a, 0x123456) + B(permlane16)(a, n, 0x1234, n, true, false) + B(permlanex16)(a, a, n, 7, false, true);
#endif
#if HAS(udot4)
    a = B(udot4)(a, n, a, true);
#endif
    B(s_sleep)(2);
    B(s_setprio)(1);
    p[LANE] = a + __builtin_readcyclecounter();
    f[LANE] = B(exp2f)(f[LANE]) * B(sinf)(f[1]) + B(fmed3f)(f[2], 1, f[LANE]) + B(fractf)(f[3]) + B(cubeid)(f[4], f[5], f[LANE]);
}

KERNEL buffers(void *p, int n) {
    const auto buffer = B(make_buffer_rsrc)(p, 0, n, 0x20000);
    B(raw_buffer_store_b128)(B(raw_buffer_load_b128)(buffer, LANE * 16, n, 1), buffer, LANE * 16 + 64, 0, 2);
    B(raw_buffer_store_b8)(B(raw_buffer_load_b16)(buffer, 12, 0, 0), buffer, LANE, n, 0);
}

#define MATRIX(name, A, C, ...) KERNEL name(A *a, C *c, int n) { C sum = c[LANE]; for (int i = 0; i < n; i++) { A x = a[i + LANE], y = a[i]; sum = B(name)(__VA_ARGS__); } c[LANE] = sum; }
typedef vector<float, 4> f4;
typedef vector<float, 8> f8;
typedef vector<float, 16> f16;
typedef vector<double, 4> d4;
typedef vector<half, 4> h4;
typedef vector<half, 8> h8;
typedef vector<half, 16> h16;
typedef vector<int, 8> i8;
#if HAS(mfma_f32_32x32x8f16)
MATRIX(mfma_f32_32x32x8f16, h4, f16, x, y, sum, 0, 0, 0)
MATRIX(mfma_f32_4x4x1f32, float, f4, x, y, sum, 2, 1, 3)
#endif
#if HAS(mfma_f64_16x16x4f64) && !__gfx908__
MATRIX(mfma_f64_16x16x4f64, double, d4, x, y, sum, 0, 0, 0)
#endif
#if HAS(mfma_scale_f32_16x16x128_f8f6f4)
MATRIX(mfma_scale_f32_16x16x128_f8f6f4, i8, f4, x, y, sum, 2, 4, 1, n, 2, i)
#endif
#if HAS(wmma_f32_16x16x16_f16_w32) && !WAVE64 && __GFX11__
MATRIX(wmma_f32_16x16x16_f16_w32, h16, f8, x, y, sum)
#elif __GFX11__
MATRIX(wmma_f32_16x16x16_f16_w64, h16, f4, x, y, sum)
#elif HAS(wmma_f32_16x16x32_f16)
MATRIX(wmma_f32_16x16x32_f16, h16, f8, true, x, false, y, 0, sum, false, true)
MATRIX(wmma_f32_16x16x64_fp8_bf8, i8, f8, x, y, 2, sum, false, false)
#elif __GFX12__ && !WAVE64
MATRIX(wmma_f32_16x16x16_f16_w32_gfx12, h8, f8, x, y, sum)
#elif __GFX12__
MATRIX(wmma_f32_16x16x16_f16_w64_gfx12, h4, f4, x, y, sum)
#endif

#define INTEGERS(T) template KERNEL integers(T *, T, int); template KERNEL integers(vector<T, 4> *, vector<T, 4>, int);
#define FLOATS(T) template KERNEL floats(T *, T, int); template KERNEL floats(vector<T, 4> *, vector<T, 4>, int);
#define CONVERT(To, From) template KERNEL convert<To, From>(vector<To, 4> *, vector<From, 4> *);
#define ANY(T) template KERNEL memory(T *, int); template KERNEL product(const T *, const T *, T *, int); \
    CONVERT(T, u8) CONVERT(T, short) CONVERT(T, int) CONVERT(T, u64) CONVERT(T, float) CONVERT(T, double)
#define ATOMICS(T) template KERNEL atomics(T *, T **, T);
INTEGERS(u8) INTEGERS(short) INTEGERS(u16) INTEGERS(int) INTEGERS(unsigned) INTEGERS(long) INTEGERS(u64)
FLOATS(half) FLOATS(__bf16) FLOATS(float) FLOATS(double)
ANY(u8) ANY(short) ANY(int) ANY(long) ANY(half) ANY(__bf16) ANY(float) ANY(double)
CONVERT(float, half) CONVERT(float, __bf16) CONVERT(int, half) CONVERT(u16, half) CONVERT(double, half)
ATOMICS(int) ATOMICS(u64) ATOMICS(float) ATOMICS(double)
