module goprofiles

go 1.17
