# This package installs no Python module: `import bridge` must go on finding the distribution armbridge.
cmake_minimum_required(VERSION 3.20)
project(bridge NONE)

file(REAL_PATH "${PROJECT_SOURCE_DIR}" source)
include("${source}/../bridge_interfaces/ros-python.cmake")
find_package(ament_cmake REQUIRED)

cmake_path(SET checkout NORMALIZE "${source}/../../..")
# It must be executable where it is built, because --symlink-install only links to it.
configure_file(armbridge.in armbridge @ONLY FILE_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

install(PROGRAMS "${PROJECT_BINARY_DIR}/armbridge" DESTINATION lib/${PROJECT_NAME})
install(DIRECTORY "${checkout}launch" rviz DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)

ament_package()
