core_library = static_library('core', sources, include_directories: root, dependencies: libraries)
core = declare_dependency(link_with: core_library, include_directories: root, dependencies: libraries)
