exports_files(["plugin.lds"])
