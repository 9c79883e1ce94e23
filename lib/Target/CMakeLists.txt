add_subdirectory(AMDGPU)
