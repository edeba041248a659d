assay_folder(record LINK assay_suite)
