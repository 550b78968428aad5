# What is installed beside the command.
install(PROGRAMS editors/dwell-eclipse-link.sh DESTINATION bin RENAME dwell-eclipse-link)
install(DIRECTORY applications DESTINATION share)
