libkevy_libkevy_a_SOURCES +=
