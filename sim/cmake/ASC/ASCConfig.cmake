# Stands in for CANN's package of this name, and adds the language ASC for the simulated runtime.
get_filename_component(MSDUMP_SIM_HOME "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(ASCEND_CANN_PACKAGE_PATH "${MSDUMP_SIM_HOME}")
