/*
 * An input as one GPU sees it, for people who browse it: one copy of each kernel. Where the GPU
 * loads none, the copy of the nearest target can be a substitute, so that none drops out of sight.
 */
#ifndef SRC_SUPPORT_GPU_CODE_H
#define SRC_SUPPORT_GPU_CODE_H

#include "src/support/kernel_verdicts.h"

/* The GPU that it is built for: sm_90 for sm_90a, and gfx90a for gfx90a:xnack-. */
struct gpu gpu_of_object(const struct node *object);

/*
 * The newest GPU for which most kernels are built, as machine code that does work; or as PTX, if
 * there is no machine code. Of no vendor if no code names a GPU. Blocks, to open what it must.
 */
struct gpu default_gpu(struct task *task, struct node *root);

/* Opens the containers, and the images that the GPU loads. Blocks. */
void open_images_for(struct task *task, struct node *root, const struct gpu *gpu);

struct gpu_code {
    struct picked_code picked;
    struct nodes lacked; /* the substitutes for kernels that it cannot load, sorted by address */
    size_t unjudged;     /* picked kernels that it may load or not */
    size_t stubs;        /* picked kernels of which it loads a stub */
};

enum substitutes { WITHOUT_SUBSTITUTES, WITH_SUBSTITUTES };

/*
 * Of the selection, only the root and the use of a profile count. It opens nothing, and while the
 * copy that loads may still be unread, it has no substitute.
 */
struct gpu_code gpu_code_of(const struct task *task, struct arena *arena,
                            const struct selection *selection, const struct gpu *gpu,
                            enum substitutes substitutes);

enum code_form { FORM_ANY = 0, FORM_TEXT, FORM_INSTRUCTIONS };

bool code_has_form(const struct node *code, enum code_form form);

/* How a copy relates to the GPU that it was chosen for. */
enum copy_fit {
    FIT_LOADS = 0,   /* or may, or no GPU was named */
    FIT_OTHER_FORM,  /* the GPU loads the kernel in another form, such as PTX */
    FIT_BESIDE_STUB, /* the GPU loads a stub, and this copy does the work */
    FIT_UNKNOWN,     /* the GPU may load another copy, or none */
    FIT_ABSENT,      /* the GPU loads no copy */
};

struct gpu_copy {
    struct node *copy; /* NULL if none has the form */
    enum copy_fit fit;
    const char *obstacle; /* NULL, or why the driver or the host refuses a copy that suits */
};

/*
 * The copy of a kernel or function that the GPU loads, or else the nearest that works. With no GPU,
 * it is for the kernel's own target. Another program's copy is taken only if its own has none.
 * Blocks, to open the kernel's fatbin and to tell stubs.
 */
struct gpu_copy copy_for_gpu(struct task *task, struct arena *arena, struct node *kernel,
                             const struct gpu *gpu, enum code_form form);

#endif
