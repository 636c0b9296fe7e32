# CPack runs this on the staged files, before it packs them.

function(arrange_for_debian share)
  execute_process(COMMAND gzip -9n ${share}/man/man1/voxhalo.1 COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)

  set(doc ${share}/doc/voxhalo)
  file(WRITE ${doc}/copyright "Copyright ${CPACK_PACKAGE_VENDOR}\n\n"
    "voxhalo is licensed under the Apache License, Version 2.0, whose text is in\n"
    "/usr/share/common-licenses/Apache-2.0.\n")
  if(EXISTS ${doc}/NOTICE-CUDA)
    file(READ ${doc}/NOTICE-CUDA notice)
    file(APPEND ${doc}/copyright "\n${notice}")
  endif()
  file(REMOVE ${doc}/LICENSE ${doc}/NOTICE-CUDA)
endfunction()

if(CPACK_GENERATOR STREQUAL "DEB")
  arrange_for_debian(${CPACK_TEMPORARY_DIRECTORY}/usr/share)
endif()
# Or the packer's umask would decide who may use the package.
execute_process(COMMAND chmod -R u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
  COMMAND_ERROR_IS_FATAL ANY)
