{
  global: PyInit__records;
  local: *;
};
