cmake_minimum_required(VERSION 3.20)
project(bridge_interfaces)

include(ros-python.cmake)
find_package(ament_cmake REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(sensor_msgs REQUIRED)

# `python -m bridge.ros.generate` writes these files from the tool contract.
file(GLOB interfaces RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES geometry_msgs sensor_msgs)

ament_export_dependencies(rosidl_default_runtime)
ament_package()
