/* The ways through each body that ran, and what the throughput model says of them. */
#pragma once

#include "throughput/predict/prediction.h"
#include "verdict/loops/forest.h"

/* Nodes of one body in the order in which they run. Inner loops and callees are stepped over. */
struct loop_path {
    uint64_t runs;
    int32_t body;
    uint64_t instructions; /* of one run */
    size_t first_step, step_count;
};

struct loop_paths {
    ARRAY(struct loop_path) paths; /* by body; then by falling runs times instructions */
    ARRAY(int32_t) steps;          /* nodes */
    size_t *starts;                /* each body's first path, and then the number of them all */
};

/* `paths` starts as all zeros, and must be freed even after a failure. False if memory ran out. */
bool loop_paths_find(struct loop_paths *paths, const struct loop_forest *forest);
void loop_paths_free(struct loop_paths *paths);

/* All zeros is ready for use, and one serves many paths in turn. */
struct path_prediction {
    struct kernel kernel;
    ARRAY(int32_t) locations; /* the profile's, for each of the kernel's instructions */
    struct prediction_options options;
    const struct prediction *prediction; /* detailed */
    struct predictor *predictor;
};

int loop_path_predict(struct path_prediction *result, const struct uarch *uarch,
                      const struct loop_forest *forest, const struct loop_paths *paths,
                      const struct loop_path *path, struct error *error);
void path_prediction_free(struct path_prediction *result);
