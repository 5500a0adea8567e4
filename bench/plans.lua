-- For wrk: posts the lines of a file in turn. Its arguments are the file and a token.
local requests, turn = {}, 0

function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, { Authorization = "Bearer " .. arguments[2] }, body)
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end
