cmake_minimum_required(VERSION 3.18)
project(msdump_sim LANGUAGES C CXX)

install(DIRECTORY include DESTINATION sim)
