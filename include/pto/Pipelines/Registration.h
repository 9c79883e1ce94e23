//===- Registration.h - Register the dialects and passes --------*- C++ -*-===//

#ifndef PTO_PIPELINES_REGISTRATION_H
#define PTO_PIPELINES_REGISTRATION_H

namespace mlir {
class DialectRegistry;

namespace pto {

/// Adds `pto`, `ptogpu`, the upstream dialects that kernels are written in or
/// lowered to, and the extensions that compiling them needs.
void registerDialects(DialectRegistry &registry);

/// Makes the project's passes and pipelines known to textual pipelines and to
/// command lines. Building a pipeline from C++ does not need this. It may be
/// called more than once, and from several threads.
void registerPasses();

} // namespace pto
} // namespace mlir

#endif // PTO_PIPELINES_REGISTRATION_H
