/* Reads and writes a model's variables by value reference, whatever their type.

   The including file has defined `Model` and its variables. */
#ifndef CHIL_PORTS_H
#define CHIL_PORTS_H

static inline double port_value(const Model *m, size_t reference) {
    const void *at = (const char *)m + model_variables[reference].offset;
    if (model_variables[reference].type == CHIL_REAL) return *(const double *)at;
    return model_variables[reference].type == CHIL_INTEGER ? (double)*(const int64_t *)at : *(const bool *)at;
}

static inline void port_store(Model *m, size_t reference, double value) {
    void *at = (char *)m + model_variables[reference].offset;
    if (model_variables[reference].type == CHIL_REAL) *(double *)at = value;
    else if (model_variables[reference].type == CHIL_INTEGER) *(int64_t *)at = (int64_t)value;
    else *(bool *)at = value != 0.0;
}

#endif
