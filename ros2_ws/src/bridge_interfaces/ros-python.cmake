# With a virtual environment active, CMake would take its Python, which lacks the modules that ament builds with.
if(NOT Python3_EXECUTABLE)
  cmake_path(CONVERT "$ENV{PATH}" TO_CMAKE_PATH_LIST folders)
  foreach(folder IN LISTS folders)
    execute_process(COMMAND "${folder}/python3" -c "import ament_package, catkin_pkg, em, lark, numpy"
      RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
    if(NOT failed)
      set(Python3_EXECUTABLE "${folder}/python3" CACHE FILEPATH "The Python that ROS's build tools are installed for")
      break()
    endif()
  endforeach()
endif()
