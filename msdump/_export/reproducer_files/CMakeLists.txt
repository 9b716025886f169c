cmake_minimum_required(VERSION 3.16)
project(reproducer CXX)

set(homes ${ASCEND_HOME_PATH} $ENV{ASCEND_HOME_PATH} $ENV{ASCEND_TOOLKIT_HOME})
find_path(ACL_INCLUDE_DIR acl/acl.h HINTS ${homes} PATH_SUFFIXES include)
find_library(ACL_LIBRARY ascendcl HINTS ${homes} PATH_SUFFIXES lib64)
if(NOT ACL_INCLUDE_DIR OR NOT ACL_LIBRARY)
    message(FATAL_ERROR "ACL was not found: source CANN's set_env.sh, or pass -DASCEND_HOME_PATH=FOLDER")
endif()

add_executable(reproducer main.cpp launch.cpp device.cpp compare.cpp)
set_target_properties(reproducer PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON)
target_include_directories(reproducer SYSTEM PRIVATE ${ACL_INCLUDE_DIR})
target_link_libraries(reproducer PRIVATE ${ACL_LIBRARY})
