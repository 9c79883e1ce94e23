// RUN: pto-opt %s --pto-verify-sync --verify-diagnostics

// The vector core has no M pipe.

module attributes {pto.target_arch = "a2a3"} {
  func.func @cube_pipe_in_vector_code() {
    // expected-error @below {{vector code on a2a3 has no PIPE_M [sync-profile]}}
    // expected-note @below {{its pipes are PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3; cube and vector work go in separate sections or functions}}
    pto.set_flag["PIPE_M", "PIPE_V", "EVENT_ID0"]
    pto.wait_flag["PIPE_M", "PIPE_V", "EVENT_ID0"]
    return
  }
}
