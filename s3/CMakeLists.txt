find_package(CURL 7.88 REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)

add_library(mr-s3 MODULE module/module.cc)
target_link_libraries(mr-s3 PRIVATE CURL::libcurl pugixml::pugixml simdjson::simdjson OpenSSL::Crypto)
set_target_properties(mr-s3 PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec)
install(TARGETS mr-s3 DESTINATION libexec)

add_library(s3 STATIC client.cc errors.cc profile.cc request.cc settings.cc transfer.cc)
target_link_libraries(s3 PUBLIC common)
add_dependencies(s3 mr-s3)
set_target_properties(s3 PROPERTIES UNITY_BUILD ON)

# These wait for the network, so a quick build matters more than the last of the speed.
target_compile_options(mr-s3 PRIVATE -O1)
target_compile_options(s3 PRIVATE -O1)
